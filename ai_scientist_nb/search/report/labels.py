"""A search's record, with what its methods, targets and scores are called in print."""

import re
from dataclasses import dataclass
from functools import cached_property

from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.audit.gains import GAIN
from ai_scientist_nb.data.codebook import label_and_unit
from ai_scientist_nb.documents.markdown import Markup, escape, listed
from ai_scientist_nb.search.record import SEARCH, TRIVIAL, Candidate, Final, Gain, Search, SearchTask
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup import numbers
from ai_scientist_nb.writeup.listings import Program

LONGEST_TITLE = 80
MOST_NAMED = 8
# Names that say only what a column is for, and so need an article.
GENERIC = ("target", "label", "class", "outcome", "response")


@dataclass(frozen=True)
class SearchLabels:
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
        return self.task.goal.strip() * bool(words - obvious - {"Predict", "and"})

    @property
    def metric(self) -> Markup:
        return escape(self.task.metric_title)

    @cached_property
    def decimals(self) -> int:
        """One precision for every overall score, so that they can be compared by eye."""
        return numbers.places_for(self.final.tested[self.final.winner].score.ci)

    def score(self, value: float | None) -> str:
        return "" if value is None else numbers.fixed(value, self.decimals)

    def validated(self, candidate: Candidate) -> str:
        """With another decimal where the leaders would otherwise look tied."""
        leaders = {each.validation for each in self.search.ranking[:MOST_NAMED]}
        is_tied = len(set(map(self.score, leaders))) < len(leaders)
        return "" if candidate.validation is None else numbers.fixed(candidate.validation, self.decimals + is_tied)

    def gain(self, baseline: str, target: str | None = None) -> Gain | None:
        """Of the winner, on the test set. None if that baseline is the winner."""
        found = self.final.against.get(baseline)
        return found.by_target.get(target or "", found.gain) if found else None

    def beats(self, baseline: str, target: str | None = None) -> bool:
        """To beat the strong baseline without beating the trivial one shows only that the strong one did badly."""
        gains = [self.gain(name, target) for name in (baseline, TRIVIAL)]
        return all(gain and gain.outcome == "better" for gain in gains)

    @property
    def has_skill(self) -> bool:
        return any(self.beats(TRIVIAL, target) for target in (None, *self.task.targets))

    def program(self, candidate: Candidate) -> Program:
        return Program(self.study.text(candidate.code) if candidate.code else "")

    def title(self, candidate: Candidate) -> str:
        """Plain text. A model's title gives way to what the code builds if it holds a figure or a boast of its own."""
        title, program = " ".join(candidate.title.split()).rstrip("."), self.program(candidate)
        if candidate.model and self._claims_more(title, program):
            title = ", ".join(dict.fromkeys(each.name for each in reversed(program.components))) or "Untitled"
        return title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"

    def description(self, candidate: Candidate) -> str:
        """The first paragraph of the docstring of a person's candidate, unless it claims more than the code shows."""
        text = " ".join(candidate.idea.partition("\n\n")[0].split()) * (candidate.origin == "user")
        return "" if self._claims_more(text, self.program(candidate)) else text

    def _claims_more(self, text: str, program: Program) -> bool:
        allowed = [program.constants, *self.task.features, *re.findall(r"[^\W\d]+", text)]
        return bool(ProseRules(allowed).problems(text) or GAIN.search(text))

    def name(self, candidate: Candidate, in_full: bool = False) -> str:
        """As a noun phrase."""
        if candidate.origin == "ensemble":
            return "the ensemble" + f" of {listed([escape(name) for name in candidate.parents])}" * in_full
        noun = f"the {candidate.id} baseline" if candidate.origin == "baseline" else f"candidate {escape(candidate.id)}"
        title = self.title(candidate)
        return noun + f" (“{escape(title)}”)" * (in_full and title != candidate.id)

    def row(self, candidate: Candidate) -> str:
        """Plain text, for a table or a figure."""
        if candidate.origin == "ensemble":
            return f"Ensemble of {', '.join(candidate.parents)}"
        if candidate.origin == "baseline":
            return f"{candidate.id.title()} baseline"
        return ": ".join(dict.fromkeys([candidate.id, self.title(candidate)]))


def plainly(column: str) -> str:
    """As words if it is made of words. A name such as sigma_8 is a symbol, and stays as it is."""
    label, unit = label_and_unit(column)
    is_worded = all(word.isalpha() and len(word) > 1 for word in label.split())
    return column if not is_worded else f"{label} ({unit})" if unit else label


def named(columns: list[str], noun: str) -> str:
    """All of a few columns, or else their count."""
    words = [f"the {name}" if name in GENERIC else escape(name) for name in map(plainly, columns)]
    return listed(words) if len(columns) <= MOST_NAMED else f"{len(columns):,} {noun}s"
