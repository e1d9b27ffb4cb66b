"""A search's record, with what its methods, targets and scores are called in print."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.data.names import label_and_unit
from ai_scientist_nb.documents.markdown import Markup, capitalised, escape, listed
from ai_scientist_nb.search.record import TRIVIAL, Candidate, Final, Gain, Rung, Search, SearchTask
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.layout import SEARCH
from ai_scientist_nb.writeup import numbers
from ai_scientist_nb.writeup.listings import Program
from ai_scientist_nb.writeup.quantities import Quantity

LONGEST_TITLE = 80
MOST_NAMED = 8
# Names that say only what a column is for, and so need an article.
# A candidate's title is written before it is scored, and no reader checks it.
GAIN = re.compile(
    r"(?i)\b(?:outperform\w*|beat(?:s|en|ing)?|surpass\w*|outscor\w*|excee(?:d|ds|ded|ding)(?= the \w* ?baseline)"
    r"|(?:better|stronger|more accurate(?:ly)?|ahead) (?:\w+ ){0,3}?(?:than|of)|superior|edged?(?: out| past)"
    r"|improv(?:e|es|ed|ing|ements?) (?:\w+ ){0,3}?(?:on|upon|over|relative to|compared)"
    r"|(?:gain|advantage|lead|edge)s? (?:\w+ ){0,3}?over"
    r"|(?:lower|smaller|higher|greater) (?:\w+ ){0,2}?(?:error|loss|score|accuracy|R?MSE|MAE|AUC)s? than"
    r"|(?:reduc|cut|lower)\w* (?:the )?(?:\w+ ){0,2}?(?:error|R?MSE|MAE|loss)"
    r"|(?:clear|large|small|modest|substantial|real|marked|slight|significant) (?:gain|improvement)s?)\b"
)
GENERIC = ("target", "label", "class", "outcome", "response")


@dataclass(frozen=True)
class SearchLabels:
    """A finished search, with the printed form of its names and scores."""

    study: Study

    @cached_property
    def search(self) -> Search:
        return self.study.load(Search, SEARCH)

    @property
    def task(self) -> SearchTask:
        return self.search.task

    @property
    def final(self) -> Final:
        assert self.search.final
        return self.search.final

    @property
    def winner(self) -> Candidate:
        return self.search.candidate(self.final.winner)

    @property
    def goal(self) -> str:
        """Empty if it says only to predict the targets."""
        words, obvious = (set(re.findall(r"\w+", text)) for text in (self.task.goal, " ".join(self.task.targets)))
        return self.task.goal.strip() if words - obvious - {"Predict", "and"} else ""

    @property
    def metric(self) -> Markup:
        return escape(self.task.metric_title)

    @cached_property
    def decimals(self) -> int:
        """One precision for every overall score, so that they can be compared by eye.

        Paired differences are often known much better than the scores, which then get another decimal to show them.
        """
        own = numbers.places_for(self.final.tested[self.final.winner].score.ci)
        gains = [each.gain.ci for each in self.final.against.values() if each.gain.ci[0] < each.gain.ci[1]]
        return own + any(numbers.decimals_for(numbers.half_width(ci)) > own for ci in gains)

    def decimals_of(self, gain: Gain) -> int:
        """Return the scores' decimals, or more if a limit of this gain would look like zero without being it."""
        nearest, usual = min(map(abs, gain.ci)), self.decimals
        return next((more for more in range(usual, usual + 3) if round(nearest, more)), usual)

    @property
    def ladder(self) -> dict[str, Rung]:
        return self.final.ladder or {}

    def outcome(self, gain: Gain) -> str:
        """Return how a gain over a control reads. None counts without one over the trivial baseline."""
        return "unclear" if gain.outcome == "better" and not self.beats(TRIVIAL) else gain.outcome

    def quantity(self, value: float) -> str:
        """Print a score so that a reference to it can take a format."""
        return Quantity.of(self.score(value), value)

    def score(self, value: float | None) -> str:
        """Print a score at the common precision."""
        return "" if value is None else numbers.fixed(value, self.decimals)

    def validated(self, candidate: Candidate) -> str:
        """Print a validation score, with another decimal where the two leaders would otherwise look tied."""
        leaders = {each.validation for each in self.search.ranking[:2]}
        is_tied = len(set(map(self.score, leaders))) < len(leaders)
        return "" if candidate.validation is None else numbers.fixed(candidate.validation, self.decimals + is_tied)

    def gain(self, baseline: str, target: str | None = None) -> Gain | None:
        """Return the winner's gain on the test set, or None if that baseline is the winner."""
        found = self.final.against.get(baseline)
        return found.by_target.get(target or "", found.gain) if found else None

    def beats(self, baseline: str, target: str | None = None) -> bool:
        """Return whether the winner beat this baseline and the trivial one, without which no gain counts."""
        gains = [self.gain(name, target) for name in (baseline, TRIVIAL)]
        return all(gain and gain.outcome == "better" for gain in gains)

    @property
    def has_skill(self) -> bool:
        return any(self.beats(TRIVIAL, target) for target in (None, *self.task.targets))

    def column(self, name: str) -> str:
        """Return a column's name in print, as plain text."""
        return self.search.labels.get(name) or plainly(name)

    def heading(self, name: str) -> str:
        """Return the same for the start of a line. A bare name such as "bmi" is left as it was typed."""
        return capitalised(self.column(name)) if name in self.search.labels or plainly(name) != name else name

    def named(self, columns: list[str], noun: str) -> str:
        """List all of a few columns, or else give their count."""
        words = [f"the {name}" if name in GENERIC else escape(name) for name in map(self.column, columns)]
        return listed(words) if len(columns) <= MOST_NAMED else f"{len(columns):,} {noun}s"

    def program(self, candidate: Candidate) -> Program:
        """Return a candidate's code."""
        return Program(self.study.text(candidate.code) if candidate.code else "")

    def title(self, candidate: Candidate) -> str:
        """Return a plain title. A model's gives way to what the code builds if it holds a figure or a boast."""
        title, program = " ".join(candidate.title.split()).rstrip("."), self.program(candidate)
        if candidate.model and candidate.origin != "control" and self._claims_more(title, program):
            built = ", ".join(dict.fromkeys(each.name for each in reversed(program.components)))
            title = "Ablation" if candidate.origin == "ablation" else built or "Untitled"
        return shortened(title, LONGEST_TITLE)

    def description(self, candidate: Candidate) -> str:
        """Return the first paragraph of the docstring of a person's candidate, unless it claims more than the code."""
        text = " ".join(candidate.idea.partition("\n\n")[0].split()) if candidate.origin == "user" else ""
        return "" if self._claims_more(text, self.program(candidate)) else text

    def _claims_more(self, text: str, program: Program) -> bool:
        allowed = [program.constants, *self.task.features, *re.findall(r"[^\W\d]+", text)]
        return bool(ProseRules(allowed).problems(text) or GAIN.search(text))

    @cached_property
    def _titles(self) -> dict[str, str]:
        """Each candidate's title, numbered where it would repeat another's."""
        titles: dict[str, str] = {}
        for each in self.search.tried:
            title = capitalised(plainly(self.title(each)) if each.origin == "user" else self.title(each))
            names = chain([title], (f"{title} ({number})" for number in count(2)))
            titles[each.id] = next(name for name in names if name not in titles.values())
        return titles

    def name(self, candidate: Candidate) -> str:
        """Name a candidate with a noun phrase, as Markdown."""
        if candidate.origin == "ensemble":
            return f"the ensemble of the {numbers.spelt(len(candidate.parents))} best candidates"
        if candidate.origin == "baseline":
            return f"the {candidate.id} baseline"
        return f"“{escape(self._titles[candidate.id])}”"

    def row(self, candidate: Candidate) -> str:
        """Name a candidate in plain text, for a table or a figure."""
        if candidate.origin == "ensemble":
            return capitalised(self.name(candidate).removeprefix("the "))
        title = self._titles[candidate.id]
        return f"{title} ({candidate.id} baseline)" if candidate.origin == "baseline" else title


def shortened(text: str, most: int) -> str:
    """Cut text to `most` characters, with an ellipsis."""
    return text if len(text) <= most else text[: most - 1] + "…"


def plainly(column: str) -> str:
    """Return a column's name as words if it is made of words. A symbol such as sigma_8 stays as it is."""
    label, unit = label_and_unit(column)
    is_worded = all(word.isalpha() and len(word) > 1 for word in label.split())
    return column if not is_worded else f"{label} ({unit})" if unit else label
