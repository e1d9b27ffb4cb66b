"""An implementation's record, with what its concepts, variants and metrics are called in print."""

import re
from dataclasses import dataclass
from functools import cached_property

from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.documents.markdown import Markup, capitalised, escape
from ai_scientist_nb.documents.references import escape_around_references
from ai_scientist_nb.implement import record as stored
from ai_scientist_nb.implement.record import Concept, Implementation, MethodVariant, MetricDefinition, Setting, Summary
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup import numbers
from ai_scientist_nb.writeup.listings import Program

ALPHA = 0.05
LONGEST_IDEA = 6000
# What any account of a function may say, such as "returns zero".
OF_ANY_FUNCTION = "0 1 2 0.0 1.0 2.0 zero two half"


@dataclass(frozen=True)
class ImplementationLabels:
    """A finished implementation, with the printed form of its names and scores."""

    study: Study

    @cached_property
    def record(self) -> Implementation:
        return self.study.load(Implementation, layout.IMPLEMENTATION)

    @property
    def metrics(self) -> list[MetricDefinition]:
        return self.record.blueprint.metrics if self.record.blueprint else []

    @property
    def settings(self) -> dict[str, Setting]:
        return self.record.blueprint.settings if self.record.blueprint else {}

    @property
    def method(self) -> MethodVariant | None:
        return next((variant for variant in self.record.variants if variant.id == stored.METHOD), None)

    @property
    def others(self) -> list[MethodVariant]:
        return [variant for variant in self.record.variants if variant.id != stored.METHOD]

    @property
    def baseline(self) -> MethodVariant | None:
        """The variant with no concept left, which is the one ablation if there is one concept."""
        return next(
            (each for each in self.others if 0 < len(self.record.removed_in(each)) == len(self.implemented)), None
        )

    @property
    def all_removed(self) -> str:
        return f"every {'verified ' if self.record.missing else ''}concept removed"

    @property
    def implemented(self) -> list[Concept]:
        return [concept for concept in self.record.concepts if concept not in self.record.missing]

    @property
    def doubts(self) -> list[str]:
        return list(filter(None, [self.record.doubt, *(audit.doubt for audit in self.record.audits.values())]))

    @property
    def is_whole(self) -> bool:
        return bool(self.record.concepts) and not (self.record.absent or self.record.uncovered)

    def program(self, file: str) -> Program:
        """Return the code in one of the project's files."""
        return Program(self.study.text(stored.project_file(file)))

    @cached_property
    def given(self) -> list[str]:
        """The user's instruction, and the numbers in typed fields."""
        chosen = [*self.settings.values(), *(value for each in self.others for value in each.changes.values())]
        return ["" if self.record.open_ended else self.record.idea, *map(str, chosen)]

    def is_sound(self, text: str) -> bool:
        """Return whether a model's words are free of quantities and sources of its own."""
        return bool(text.strip()) and "@" not in text and not ProseRules([*self.given, OF_ANY_FUNCTION]).problems(text)

    @property
    def description(self) -> str:
        """The idea, unless it is a model's own and holds a quantity that the model typed."""
        idea = self.record.idea.strip()
        return idea[:LONGEST_IDEA] if not self.record.open_ended or self.is_sound(idea) else ""

    def vetted(self, text: str | None) -> Markup:
        """Return a model's phrase with its mathematics set, or nothing if it is not sound."""
        text = re.sub(r"\$([^$]+)\$", r"\\(\1\\)", " ".join((text or "").split()).rstrip("."))
        is_inline = "\\[" not in text
        return escape_around_references(text) if is_inline and self.is_sound(text) else Markup("")

    def name(self, named: Concept | MetricDefinition) -> str:
        """Return a name in plain text, as it stands in the middle of a sentence."""
        name = named.name if self.is_sound(named.name) and not set("\\$") & set(named.name) else named.id
        words = name.replace("_", " ").split()
        is_titled = all(word[0].isupper() for word in words)
        return " ".join(self._common(word) if is_titled or not n else word for n, word in enumerate(words))

    def _common(self, word: str) -> str:
        """In lower case, unless the sources capitalise it in the middle of a sentence, as they would Householder."""
        stem = re.escape(word.partition("-")[0])
        text = " ".join([self.record.idea, *(f"{each.contract} {each.removal}" for each in self.record.concepts)])
        is_name = re.search(rf"[a-z,] {stem}\b(?!-| [A-Z])", text) and not re.search(rf"\b{stem.lower()}\b", text)
        return word.lower() if re.fullmatch(r"[A-Z][a-z]+(?:-[A-Z]?[a-z]+)*", word) and not is_name else word

    def of(self, named: Concept | MetricDefinition) -> Markup:
        """Return a name as Markdown."""
        return escape(self.name(named))

    def concept(self, name: str) -> Concept:
        """Return the concept that has this id."""
        return next(concept for concept in self.record.concepts if concept.id == name)

    def row(self, variant: MethodVariant) -> str:
        """Name a variant in plain text, for a table or a figure."""
        if variant.id == stored.METHOD:
            return "The method" if self.is_whole else "The method, as implemented"
        if variant.id == stored.BASELINE:
            return f"Baseline ({self.all_removed})"
        return capitalised(self.change(variant))

    def change(self, variant: MethodVariant) -> str:
        """Say how a variant differs from the method, as in "without dropout"."""
        if variant.id == stored.BASELINE:
            return f"with {self.all_removed}"
        if variant.without:
            return f"without {self.name(self.concept(variant.without))}"
        changes = (f"{name.replace('_', ' ')} = {shown(value)}" for name, value in variant.changes.items())
        return f"with {', '.join(changes)}"

    def direction(self, variant: MethodVariant, metric: MetricDefinition) -> int:
        """Return 1 if the variant did clearly better than the method, -1 if clearly worse, and otherwise 0."""
        difference = variant.differences.get(metric.id)
        if not difference or not _is_clear(difference):
            return 0
        return 1 if (difference.mean > 0) == (metric.better == "higher") else -1

    def is_untested(self, variant: MethodVariant, metric: MetricDefinition) -> bool:
        """Return whether a variant differed from the method, with neither an interval nor a test to judge by."""
        difference = variant.differences[metric.id]
        return bool(difference.mean) and difference.ci is None and difference.p is None

    @property
    def summaries(self) -> list[Summary]:
        return [each for v in self.record.variants for each in (*v.scores.values(), *v.differences.values())]

    @property
    def has_agreeing_seeds(self) -> bool:
        return any(each.ci is None for each in self.summaries)


def _is_clear(difference: Summary) -> bool:
    """By whichever it has of an interval and an exact test, and by both if it has both."""
    signs = [] if difference.ci is None else [difference.ci[0] > 0 or difference.ci[1] < 0]
    signs += [] if difference.p is None else [difference.p < ALPHA]
    return bool(signs) and all(signs)


def shown(value: Setting) -> str:
    """Print a setting's value."""
    return f"({', '.join(map(shown, value))})" if isinstance(value, list) else str(value)


def estimate(summary: Summary) -> str:
    """Print a mean with its interval, and its exact test if it has one."""
    said = numbers.with_interval(summary.mean, summary.ci) if summary.ci else f"{bare(summary)} with every seed"
    return said if summary.p is None else f"{said}, exact *p* {numbers.p_value(summary.p, ALPHA)}"


def bare(summary: Summary) -> str:
    """Print a mean that has no interval."""
    return numbers.fixed(summary.mean, numbers.decimals_for(abs(summary.mean)) + 1)
