"""What a method is given to write its code with, whatever the language."""

import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.stats.formula import Random, Term, parse_formula, parse_term
from ai_scientist_nb.stats.matrix import ModelMatrix
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, has_at_most
from ai_scientist_nb.stats.noise import with_true_ties

Lines = list[str]
MOST_CONDITION = 1e6
# Words of R's, and names that a formula or the code around it needs for something else.
TAKEN = (
    *("function", "repeat", "next", "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA", "NA_integer_", "NA_real_"),
    *("NA_character_", "NA_complex_", "C", "Intercept", "np", "rows", "scores", "Sum", "Error"),
    *("elapsed", "ended", "slope_change", "share_of_trials", "all_trials"),
)


class NoForm(Exception):
    """These rows or this model cannot be written in the libraries' terms. The message says why, as a clause."""


def is_plain(name: str) -> bool:
    """Return whether a column's name can stand unquoted in a formula of either language."""
    return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)) and not keyword.iskeyword(name) and name not in TAKEN


def plain_names(columns: Iterable[str]) -> dict[str, str]:
    """Return a distinct plain name for each column. One that is plain already keeps it."""
    names = {name: name if is_plain(name) else "" for name in columns}
    for name in (name for name, plain in names.items() if not plain):
        stem = "_".join(re.findall("[A-Za-z0-9]+", name))[:40]
        stem = stem if is_plain(stem) else f"column_{stem}".rstrip("_")
        options = (f"{stem}_{number}" if number > 1 else stem for number in range(1, len(names) + 2))
        names[name] = next(each for each in options if each not in names.values())
    return names


class CodeWriter(ABC):
    """Writes the parts of a test's code that hold the user's names and levels, or that methods share.

    A method's lines find its rows in `rows`. Columns there have plain names, which `name` gives, and an event is 1.
    """

    rounding: str

    def __init__(self, seen: Observations, table: pd.DataFrame, standalone: bool = True) -> None:
        self.seen, self.table = seen, table
        # Whether the code is for a script, which has nothing of ours.
        self.standalone = standalone
        self.conventions: list[str] = []

    @abstractmethod
    def literal(self, value: Any) -> str:
        """Return text, a number or a list of them as quoted data."""

    @abstractmethod
    def column(self, name: str) -> str:
        """Return the expression for a column of `rows`."""

    @abstractmethod
    def contrast(self, coefficients: str, covariance: str, jointly: bool = False) -> Lines:
        """Define `contrast`: weights on the named coefficients if `is_single`, or else, and `jointly`, a matrix."""

    @abstractmethod
    def p_value(self, df: str | None = None) -> str:
        """Define `p` from `statistic`, with the plan's tails: as a t with this `df`, or else as a z."""

    @abstractmethod
    def _as_factor(self, name: str) -> str: ...

    @abstractmethod
    def _coefficient(self, parts: Sequence[tuple[str, str | None]]) -> str:
        """The library's name for a coefficient, given its columns and, for each that is a factor, the level."""

    @abstractmethod
    def _centre(self, name: str, is_midpoint: bool) -> str: ...

    @cached_property
    def units(self) -> dict[str, list[str]]:
        """Each subject or cluster that takes several columns to name, with those columns."""
        return {name: list(parse_term(name)) for name in self.seen.frame if name not in self.table}

    @cached_property
    def names(self) -> dict[str, str]:
        """The plain name of each column that the test reads."""
        auxiliary = self.seen.hypothesis.auxiliary if self.seen.is_imputed else []
        return plain_names([*self.seen.frame, *auxiliary, *filter(None, [self.seen.hypothesis.named("weights")])])

    @property
    def read(self) -> list[str]:
        """The table's columns that go into `rows`."""
        return [name for name in self.names if name not in self.units]

    def name(self, column: str) -> str:
        """Return a column's name in `rows`, which is safe anywhere in code."""
        return self.names[column]

    @property
    def outcome(self) -> str:
        """The expression for the outcome."""
        return self.column(self.seen.formula.outcome)

    @property
    def predictor(self) -> str:
        """The expression for the tested predictor."""
        return self.column(self.seen.focus)

    @property
    def alternative(self) -> str:
        """The plan's tails, quoted as the language's tests take them."""
        return self.literal(self.seen.alternative)

    def value(self, column: str, level: str) -> Any:
        """Return a level as the table holds it, which may be as a number."""
        held = (value for value in self.table[column].dropna().unique().tolist() if level_name(value) == level)
        is_number = is_numeric_dtype(self.table[column]) and re.fullmatch(r"-?\d+(\.\d+)?", level)
        return next(held, float(level) if is_number else level)

    def level(self, column: str, level: str) -> str:
        """Return a level as quoted data."""
        return self.literal(self.value(column, level))

    def differs(self, convention: str) -> None:
        """Have the script say why its answer is not quite the study's. A notebook's cell must always agree."""
        self.conventions = list(dict.fromkeys([*self.conventions, convention]))

    @property
    def compared(self) -> list[Any]:
        """The two levels to which the rows are limited, if the test leaves out others."""
        seen = self.seen
        if not (seen.contrast and seen.term) or has_at_most(self.table[seen.focus], 2):
            return []
        is_limited = has_at_most(seen.predictor, 2)
        return [self.value(seen.focus, level) for level in seen.contrast] if is_limited else []

    @property
    def has_dates(self) -> bool:
        """Whether a series' times are dates in text. Raise NoForm unless they are days, written year first."""
        times = self.seen.frame[str(self.seen.hypothesis.time)]
        if is_numeric_dtype(times):
            return False
        if not (times.str.fullmatch(r"\d{4}-(0\d|1[0-2])-\d\d").all() and times.is_monotonic_increasing):
            raise NoForm("its times are not numbers, nor dates such as 2024-01-31")
        return True

    @property
    def averaged(self) -> list[str]:
        """The columns that are averaged over a subject's rows."""
        seen = self.seen
        names = seen.formula.columns if seen.method.averages_predictors else seen.formula.measures
        return [name for name in names if seen.method.averages_rows and is_numeric_dtype(seen.frame[name])]

    def predictor_text(self, name: str) -> str:
        """Return a predictor as a formula writes it."""
        is_number = is_numeric_dtype(self.seen.frame[name])
        return self._as_factor(self.name(name)) if is_number and self.seen.is_factor(name) else self.name(name)

    def terms(self, terms: Iterable[Term] | None = None) -> str:
        """Return the right side of a formula, with these terms or else all the fixed ones. It needs no escaping."""
        terms = self.seen.formula.terms if terms is None else terms
        return " + ".join(":".join(map(self.predictor_text, self._in_order(term))) for term in terms) or "1"

    def formula(self, terms: Iterable[Term] | None = None) -> str:
        """Return "outcome ~ terms", without the quotation marks."""
        self.require_every_cell()
        self._require_conditioning()
        return f"{self.name(self.seen.formula.outcome)} ~ {self.terms(terms)}"

    @property
    def is_single(self) -> bool:
        """Whether one weighted sum of the coefficients is tested, so that the test has a sign."""
        return self.seen.is_one_comparison

    @property
    def null(self) -> str | None:
        """What the intercept of a model with no predictors is tested against, before its link. None for no test."""
        seen = self.seen
        is_untested = seen.hypothesis.mu is None and (seen.event or seen.method.outcome != "numbers")
        return None if is_untested else self.literal(seen.hypothesis.mu or 0)

    @property
    def tested(self) -> list[Term]:
        """The terms under test."""
        seen = self.seen
        smaller = parse_formula(seen.hypothesis.against).terms if seen.hypothesis.against else ()
        return [seen.term] if seen.term else [term for term in seen.formula.terms if set(term) not in map(set, smaller)]

    @property
    def higher(self) -> list[Term]:
        """The interactions that contain the tested term."""
        return [term for term in self.seen.formula.terms if self.seen.term and set(self.seen.term) < set(term)]

    def nested(self) -> tuple[list[Term], list[Term]]:
        """Return the terms of the larger and the smaller model that a Type II test compares."""
        larger = [term for term in self.seen.formula.terms if term not in self.higher]
        return larger, [term for term in larger if term not in self.tested]

    def random_terms(self) -> str:
        """Return the formula's random effects, as lme4 writes them."""
        parts = self.seen.formula.random
        return " + ".join(f"({self._effects(part)} | {':'.join(map(self.name, part.group))})" for part in parts)

    def _effects(self, part: Random) -> str:
        if not part.intercept and any(self.seen.is_factor(name) for slope in part.slopes for name in slope):
            raise NoForm("libraries code a factor's uncorrelated random slope otherwise")
        return " + ".join([str(int(part.intercept)), *(self.terms([slope]) for slope in part.slopes)])

    def _in_order(self, term: Term) -> list[str]:
        """R names an interaction's coefficients in the order in which the formula first has its columns."""
        return sorted(term, key=self.seen.formula.predictors.index)

    def require_digits(self) -> None:
        """Raise NoForm if a library, which does not centre its numbers, would lose their digits."""
        for name in self.seen.formula.columns:
            values = self.seen.frame[name]
            if is_numeric_dtype(values) and 0 < np.ptp(values) < np.abs(values).max() / MOST_CONDITION:
                self._imprecise("some values differ only in their last digits")

    def _require_conditioning(self) -> None:
        if self._is_ill_conditioned:
            self._imprecise("the predictors are nearly collinear, or on very different scales")

    @cached_property
    def _is_ill_conditioned(self) -> bool:
        try:
            matrix = ModelMatrix.of(self.seen, self.seen.formula.terms)
        except CannotTest as error:
            raise NoForm(str(error)) from error
        raw = matrix.triangle + np.outer(matrix.triangle[:, 0], matrix.means)
        scaled = raw / np.linalg.norm(raw, axis=0)
        return bool(np.linalg.cond(scaled) > MOST_CONDITION / 10 or np.linalg.cond(raw) > MOST_CONDITION * 1000)

    def _imprecise(self, reason: str) -> None:
        if not self.standalone:
            raise NoForm(f"{reason}, so that a library would be imprecise")
        self.differs(f"Here {reason}, so this answer may be less precise than the study's.")

    def tied(self, expression: str, values: Any, are_derived: bool = False) -> str:
        """Return the expression for these values, rounded if rounding error could break their ties in rank."""
        values = np.asarray(values, float)
        if not values.any() or np.array_equal(values, values.round()):
            return expression

        def ranks(each: np.ndarray) -> list[Any]:
            return np.unique(np.r_[0, np.abs(each).ravel()], return_inverse=True)[1].tolist()

        wanted, digits = ranks(with_true_ties(values)), 10 - int(np.ceil(np.log10(np.abs(values).max())))
        if (are_derived or len(self.seen.frame) < self.seen.rows or ranks(values) != wanted) and (
            ranks(values.round(digits)) == wanted
        ):
            return f"{self.rounding}({expression}, {digits})"
        if ranks(values) != wanted:
            self._imprecise("some values differ only in their last digits")
        return expression

    def require_every_cell(self) -> None:
        """Raise NoForm if an interaction lacks a cell or a part, since libraries differ in what they then do."""
        seen = self.seen
        for term in (term for term in seen.formula.terms if len(term) > 1 and any(map(seen.is_factor, term))):
            if any(set(part) not in map(set, seen.formula.terms) for part in combinations(term, len(term) - 1)):
                raise NoForm("the model has an interaction without all its parts")
            factors = [name for name in term if seen.is_factor(name)]
            if seen.frame.groupby(factors).ngroups < len(list(product(*map(seen.levels, factors)))):
                raise NoForm("a cell of an interaction has no rows")

    def _parts(self, term: Term) -> Iterator[tuple[tuple[str, str | None], ...]]:
        """One for each of the term's coefficients. A factor's first level in sorted order is its reference."""
        seen = self.seen
        levels: list[Sequence[str | None]] = [
            seen.coded(name)[1][1:] if seen.is_factor(name) else [None] for name in self._in_order(term)
        ]
        return (tuple(zip(self._in_order(term), each, strict=True)) for each in product(*levels))

    def _coefficients(self, terms: Iterable[Term]) -> str:
        return ", ".join(self._coefficient(parts) for term in terms for parts in self._parts(term))

    def _weights(self) -> Iterator[tuple[str, str]]:
        """Each coefficient in the single contrast, with the expression for its weight."""
        seen = self.seen
        for parts in (parts for term in (*self.tested, *self.higher) for parts in self._parts(term)):
            weight = seen.weights.get(str(dict(parts)[seen.focus]), 0) if seen.weights else 1
            averages = [self._average(name) for name, _ in parts if name not in (seen.term or ())]
            if weight:
                yield self._coefficient(parts), self.literal(weight) + "".join(averages)

    def _average(self, name: str) -> str:
        if self.seen.is_factor(name):
            return f" / {len(self.seen.levels(name))}"
        return f" * {self._centre(name, has_at_most(self.seen.frame[name], 2))}"

    def _about_contrast(self, jointly: bool) -> str:
        seen = self.seen
        if jointly or not self.is_single:
            return f"# Test together all the coefficients of {self.terms(self.tested)}."
        what = f"the coefficient of {self.terms(self.tested)}"
        if seen.contrast:
            what = " minus ".join(self.level(seen.focus, level) for level in seen.contrast)
        elif seen.weights:
            what = " ".join(f"{weight:+g} * {self.level(seen.focus, each)}" for each, weight in seen.weights.items())
        others = dict.fromkeys(self.name(n) for term in self.higher for n in term if n not in (seen.term or ()))
        over = f", averaged over {' and '.join(others)}" if others else ""
        reference = " A factor's first level in sorted order is its reference." if seen.weights else ""
        return f"# Test {what}{over}.{reference}"
