"""What the writer is told: the question, the notes, and everything that code has already written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ai_scientist_nb.audit.wording import ClaimLimits
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.common.comparisons import is_about, ranked
from ai_scientist_nb.literature.survey import Survey
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.figures.record import figures_of
from ai_scientist_nb.writeup.report import Report, Topic, report_of

LABEL = re.compile(r"\{#((?:tbl|eq):[\w.-]+)\}")
TABLE = re.compile(r"(?m)^(?:\|.*\n)+\n: .*(?:\n\n::: note\n.*\n:::)?")
MARKUP = re.compile(r"(?m)^(?::::.*|[|-]+)$|\\(?=[][<>~*_#&])|(?<!\\)\*+|^\| | \|$|(?<=\|) | (?=\|)|^: ")
# A sentence with one of these gives a prediction or someone else's result.
NO_FINDING = re.compile(r"(?i)\b(?:whether|expect|predict|hypothesi|contrar|contradict|would)|@")


def compact(markdown: str, with_tables: bool = True) -> str:
    """Strip Markdown for a model to read: markup costs tokens, and tells it nothing."""
    text = MARKUP.sub("", LABEL.sub(r"(@\1)", markdown if with_tables else TABLE.sub("", markdown)))
    return re.sub(r"\n+", "\n", text).strip()


@dataclass(frozen=True)
class WritingContext:
    """What the writer is told. `own_words` are the user's: the question, the notes, and names in the data."""

    study: Study
    report: Report
    survey: Survey
    notes: str
    own_words: list[str]

    @classmethod
    def of(cls, study: Study) -> "WritingContext":
        """Gather the context from a study's records."""
        notes = study.text(layout.NOTES).strip()
        own_words = Briefing.of(study).given if study.has(layout.CODEBOOK) else [study.settings.question, notes]
        return cls(study, report_of(study), Survey.of(study), notes, own_words)

    @property
    def topics(self) -> dict[str, Topic]:
        return self.report.topics

    @property
    def answered(self) -> list[str]:
        return [name for name, topic in self.topics.items() if topic.has_result]

    @property
    def question(self) -> str:
        return self.report.question or self.report.title

    @cached_property
    def given(self) -> list[str]:
        """Words that the writer did not make up, and whose numbers it may therefore repeat."""
        return [*self.own_words, *self.report.given]

    @property
    def basis(self) -> object:
        return [self.notes, *self.report.basis, self.survey.plain()]

    def facts(self, with_results: bool = True, with_tables: bool = True) -> list[str]:
        """Return what code wrote about the study as a whole."""
        names = [name for name in self.report.facts if with_results or "study." not in name]
        texts = {name: compact(self.report.values[name], with_tables) for name in names}
        labels = {name: f"(Experiment {name.split('.')[-1]}) " for name in names if name[-1].isdigit()}
        return [labels.get(name, "") + text for name, text in texts.items() if text]

    def account(self, name: str, with_results: bool = True, with_tables: bool = True) -> str:
        """Return how one topic was studied, and what came of it."""
        parts = ("method", "results", "tables") if with_results else ("method",)
        return compact("\n".join(self.report.values.get(f"{name}.{part}", "") for part in parts), with_tables)

    @cached_property
    def mentions(self) -> list[str]:
        """How the text can name each figure, table and equation."""
        names = [*self.report.facts, *(f"{name}.{p}" for name in self.topics for p in ("method", "results", "tables"))]
        labels = LABEL.findall("\n".join(self.report.values.get(name, "") for name in names))
        shown = [name for label, figure in figures_of(self.study).items() for name in figure.panels or [label]]
        return [*(f"@fig:{name}" for name in dict.fromkeys(shown)), *(f"@{label}" for label in labels)]

    def references(self, about: Iterable[str]) -> dict[str, str]:
        """Return the short values that a passage about these topics may use, by name."""
        own = {key: compact(value) for name in about for key, value in self.topics[name].references.items()}
        return self.report.counts | own

    def overclaims(self, sentence: str, about: list[str]) -> Iterator[str]:
        """Say where a sentence claims more than the results `about` it show. None is, if it states no finding."""
        topics = [self.topics[name] for name in about]
        is_causal = any(topic.is_causal for topic in topics)
        yield from ClaimLimits([t.outcome for t in topics], is_causal, bool(self.survey.searched)).overclaims(sentence)
        yield from self.report.overclaims(sentence)
        yield from self.reversals(sentence, [n for n in about if is_about(sentence, self.topics[n].measure)])

    def reversals(self, sentence: str, about: list[str]) -> Iterator[str]:
        """Object to a sentence that ranks two groups as none of these results does, and one does the other way."""
        found = [topic for topic in map(self.topics.__getitem__, about) if topic.order]
        for topic in [] if NO_FINDING.search(sentence) else found:
            said = ranked(sentence, topic.order or (), topic.measure)
            if said and said not in [each.order for each in found]:
                yield f"That is the wrong way round: {compact(topic.finding)}."
