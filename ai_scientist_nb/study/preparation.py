"""The part of a plan that turns the files as read into the tables that are analysed."""

import re
from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from ai_scientist_nb.study.records import Record


class Variable(Record):
    """A column that `prepare` derives: from an expression, or as the score of a scale's items."""

    name: str = Field(min_length=1)
    definition: str | None = None
    kind: Literal["number", "category"] | None = None
    unit: str | None = None
    table: str | None = None
    items: list[str] = []
    reverse: list[str] = []
    range: tuple[float, float] | None = None
    score: Literal["mean", "sum"] = "mean"
    least_items: PositiveInt | None = None
    codes: dict[str, float | str] = {}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for wrong, problem in (
            (bool(self.items) == bool(self.definition), "give either a definition or a scale's items."),
            (len(set(self.items)) < len(self.items), "an item is listed twice."),
            (set(self.reverse) - set(self.items), "every item under reverse must also be under items."),
            (self.reverse and not self.range, "reverse needs the ends of the response scale, as in range = [1, 5]."),
            (self.range and self.range[0] >= self.range[1], "range is [lowest, highest]."),
            ((self.least_items or 0) > len(self.items), "least_items is more than the number of items."),
        ):
            if wrong:
                raise ValueError(problem)
        return self

    @property
    def only_names_codes(self) -> bool:
        """Whether it puts words in place of a column's codes, under the column's own name."""
        are_words = all(isinstance(new, str) and new for new in self.codes.values())
        return bool(self.codes) and are_words and (self.definition or "").strip("`") == self.name

    def in_words(self) -> str:
        """Describe how the variable is derived."""
        codes = ", ".join(
            f"{old} = {new:g}" if isinstance(new, float) else f"{old} = {new}" for old, new in self.codes.items()
        )
        if not self.items:
            return f"{self.definition}, recoded as {codes}" if codes else f"{self.definition}"
        parts = [f"the {self.score} of {', '.join(self.items)}"]
        parts += [f"coded as {codes}"] if codes else []
        parts += [f"on a scale from {self.range[0]:g} to {self.range[1]:g}"] if self.range else []
        parts += [f"with {', '.join(self.reverse)} reversed"] if self.reverse else []
        prorated = " and prorated" if self.score == "sum" else ""
        least = f"at least {self.least_items} items were answered{prorated}"
        return ", ".join([*parts, f"where {least if self.least_items else 'every item was answered'}"])


class Exclusion(Record):
    """Rows that `prepare` removes. With `subject`, one matching row removes all of that subject's rows."""

    where: str
    reason: str
    table: str | None = None
    subject: str | None = None
    sources: list[str] = []

    def in_words(self) -> str:
        """Describe the rows that are removed."""
        return f"{self.where}, for any row of a {self.subject}" if self.subject else self.where


class DerivedTable(Record):
    """A table that `prepare` makes from `source`, once that table's own variables and exclusions are applied."""

    name: str
    source: str | None = None
    where: str | None = None
    by: list[str] = []
    summary: dict[str, str] = {}
    join: str | None = None
    unmatched: Literal["drop", "keep"] = "drop"
    stack: list[str] = []
    spread: list[str] = []
    names: str | None = None
    values: str | None = None
    task: str | None = None
    code: str | None = None
    columns: list[str] = []
    author: str | None = None

    @field_validator("name")
    @classmethod
    def _fit_for_file_names(cls, value: str) -> str:
        if not re.fullmatch(r"[^\W\d_][\w-]{0,39}", value):
            raise ValueError("a table's name starts with a letter and has up to 40 letters, digits, - or _.")
        return value

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        steps = [step for step in (self.summary, self.join, self.stack, self.spread, self.is_coded) if step]
        for wrong, problem in (
            (len(steps) > 1, "a table is made in one step: summary, join, stack, spread, or task and code."),
            (steps and not (self.by or self.stack), 'by must name the key columns, as in by = ["participant"].'),
            (self.by and not steps, "by needs a step: summary, join, spread, task or code."),
            (self.stack and not (self.names and self.values), "stack needs names and values, the two new columns."),
            (self.spread and not self.names, "spread needs names, the column whose levels become columns."),
            (self.task and not (self.columns or self.code), "a task needs the columns that it must make."),
        ):
            if wrong:
                raise ValueError(problem)
        return self

    @property
    def is_coded(self) -> bool:
        return bool(self.task or self.code)

    def in_words(self) -> str:
        """Describe how the table is made."""
        keys, source = " and ".join(self.by), self.source or "the data"
        source = f"the rows of {source} where {self.where}" if self.where else source
        if self.summary:
            columns = "; ".join(
                name if text.strip("`") == name else f"{name} as {text}" for name, text in self.summary.items()
            )
            return f"{source}, reduced to one row for each {keys} ({columns})"
        if self.join:
            joined = f"{source}, joined with {self.join} by {keys}"
            return f"{joined}, keeping unmatched rows" if self.unmatched == "keep" else joined
        if self.stack:
            return f"{source}, with {', '.join(self.stack)} stacked as {self.values} by {self.names}"
        if self.spread:
            return f"{source}, with one row for each {keys} and {', '.join(self.spread)} spread by {self.names}"
        if self.is_coded:
            return f"{source}, turned into one row for each {keys} by code that {self.author or 'a person'} wrote"
        return source


class Preparation(Record):
    """A plan's rules. Each table gets its variables, then its exclusions, and only then is another made from it."""

    table: list[DerivedTable] = []
    variable: list[Variable] = []
    exclusion: list[Exclusion] = []

    def changes_from(self, old: "Preparation") -> list[str]:
        """Return what differs from an earlier plan, each as the start of a sentence of the deviations."""
        changes = []
        for field in Preparation.model_fields:
            earlier, later = getattr(old, field), getattr(self, field)
            for verb, these, others in (("removed", earlier, later), ("added", later, earlier)):
                for rule in (rule for rule in these if rule not in others):
                    name = "" if field == "exclusion" else f"{rule.name} = "
                    changes.append(f'The {field} "{name}{rule.in_words()}" was {verb}')
            if field == "exclusion" and earlier != later and sorted(map(repr, earlier)) == sorted(map(repr, later)):
                changes.append("The order of the exclusions changed")
        return changes
