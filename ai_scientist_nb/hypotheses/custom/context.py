"""What a custom analysis is given and how its answer is checked. This runs in the sandbox, beside that code."""

import contextlib
import io
import math
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from pandas.api.types import is_numeric_dtype
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from ai_scientist_nb import record
from ai_scientist_nb.data.disguise import disguise, flipped, is_measurement, perturb
from ai_scientist_nb.data.privacy import participant_of
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.stats.expressions import matching
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.reading import FileReading
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.results import CustomTable
from ai_scientist_nb.study.stage import locate

MIME = "application/vnd.ai-scientist-nb.answer+json"
ALREADY_DISGUISED = "disguised"
LEAST_MOVE = 1e-6
MOST_CELLS = 20_000
MOST_COLUMNS_UPSET = 12
Analyse = Callable[[pd.DataFrame, Frames], Any]


class NotAnAnswer(ScientistError):
    """The function ran, but what it returned cannot stand as a result."""


class CustomAnswer(Record):
    """What a custom analysis returns."""

    estimate: float
    se: PositiveFloat | None = None
    ci: tuple[float, float] | None = None
    statistic: float | None = None
    df: list[NonNegativeFloat] | None = None
    p: float | None = Field(None, ge=0, le=1)
    n: PositiveInt | None = None
    extra: dict[str, float] | None = None
    fitted: list[float] | None = None
    table: CustomTable | None = None
    # What `record` was given. Its numbers are in `extra` too, and its first table is `table` unless one was returned.
    recorded: list[dict[str, Any]] | None = None

    @property
    def recorded_tables(self) -> list[CustomTable]:
        given = (item for item in self.recorded or [] if item["kind"] == "table")
        return [_grid(pd.DataFrame(item["rows"], columns=item["columns"])) for item in given]

    @property
    def tables(self) -> list[CustomTable]:
        recorded = self.recorded_tables
        return recorded if self.table in (None, *recorded) else [*filter(None, [self.table]), *recorded]

    def quantities(self) -> dict[str, float]:
        """Return each number in it that should depend on the data, by name."""
        named = {name: getattr(self, name) for name in ("estimate", "se", "statistic", "p")}
        named |= {"ci[0]": self.ci[0], "ci[1]": self.ci[1]} if self.ci else {}
        named |= {f"extra.{name}": value for name, value in (self.extra or {}).items()}
        for number, table in enumerate(self.tables):
            for place, row in enumerate(table.rows):
                cells = ((column, cell) for column, cell in enumerate(row) if isinstance(cell, float))
                named |= {f"table.{number}.{column}.{place}": cell for column, cell in cells}
        return {name: value for name, value in named.items() if value is not None}

    def in_brief(self, indent: int | None = None) -> str:
        """Return it as text, for a cell's output."""
        text = self.model_dump_json(exclude_none=True, exclude={"fitted", "table", "recorded"}, indent=indent)
        if self.table is None:
            return text
        return f"{text}\ntable: {pd.DataFrame(self.table.rows, columns=self.table.columns).to_string(max_rows=8)}"


def disguised(hypothesis: Hypothesis, tables: Frames, seed: int) -> Frames:
    """Disguise each table that shares a column with the hypothesis's. Others, such as a covariance matrix, stay."""
    formula, own = parse_formula(str(hypothesis.formula)), set(tables[str(hypothesis.table)])
    named = [*formula.groups, *filter(None, [hypothesis.named("subject"), hypothesis.named("cluster")])]

    def hidden(frame: pd.DataFrame) -> pd.DataFrame:
        present = [name for name in formula.predictors if name in frame]
        measured = [name for name in present if is_measurement(frame[name])]
        design = [
            *named,
            *formula.strata,
            str(hypothesis.time),
            *(name for name in present if name not in measured[1:]),
        ]
        unit = next((name for name in named if name in frame), None) or participant_of(frame, FileReading())
        copy, outcome = disguise(frame, formula.outcomes, design, unit, seed), formula.outcome
        if outcome in frame and is_numeric_dtype(frame[outcome]) and frame[outcome].nunique() > 2 and not formula.terms:
            if formula.baseline in copy:
                copy[outcome] = flipped(copy[outcome], copy[formula.baseline], seed)
            elif hypothesis.mu is not None:
                copy[outcome] = flipped(copy[outcome], hypothesis.mu, seed)
        if formula.trials in copy and outcome in copy and not formula.counts_failures:
            copy[outcome] = copy[outcome].clip(upper=copy[formula.trials])
        return copy

    return {name: hidden(frame) if own & set(frame) and len(frame) else frame for name, frame in tables.items()}


@dataclass(frozen=True)
class CustomContext:
    """The data that a custom analysis is given."""

    hypothesis: Hypothesis
    tables: Frames
    seed: int

    @classmethod
    def open(cls, study: str, last_seen: str, hypothesis: str, blind: bool = False) -> "CustomContext":
        """Load it from the study that a notebook names. With `blind`, the outcome is disguised."""
        found: Study = locate(study, last_seen)
        planned, tables = found.load(Lock, layout.LOCK).plan.by_id()[hypothesis], prepared_tables(found)
        if blind and not found.has(ALREADY_DISGUISED):
            tables = disguised(planned, tables, found.settings.seed)
        return cls(planned, tables, 0 if blind else found.settings.seed)

    @property
    def data(self) -> pd.DataFrame:
        frame, where = self.tables[str(self.hypothesis.table)], self.hypothesis.where
        return (frame[matching(where, frame)] if where else frame).reset_index(drop=True)

    def check(self, analyse: Analyse) -> None:
        """Check the function, and print its answer."""
        print(self.answer(analyse).in_brief())

    def report(self, analyse: Analyse) -> None:
        """Check the function, and put its answer in the cell's output."""
        answer = self.answer(analyse)
        display({MIME: answer.plain(), "text/plain": answer.in_brief(indent=1)}, raw=True)

    def answer(self, analyse: Analyse) -> CustomAnswer:
        """Return what the function returns, provided that it repeats on the same data and moves with other data."""
        answer = self._call(analyse, self.data)
        self._check_shape(answer)
        if _moved(answer, self._quietly(analyse, self.data)):
            raise NotAnAnswer("Two calls on the same data gave different answers. Give every random generator a seed.")
        still = set(answer.quantities())
        whole = {name for name, value in answer.quantities().items() if value % 1 == 0}
        # A year or a count rightly stays put under slight changes, so whole numbers are given greater ones too.
        for tries, may_move in ((self._perturbed(), set(still)), (self._upset(), whole)):
            for changed in tries:
                if not (self._unsettled(answer, still) and still & may_move):
                    break
                with contextlib.suppress(Exception):  # Data on which the fit breaks down show nothing either way.
                    still -= _moved(answer, self._quietly(analyse, changed)) & may_move
        if typed := self._typed(answer, still):
            raise NotAnAnswer(
                f"{', '.join(typed)} did not change when `data` did, so it is not computed from the data."
            )
        if constants := [name for name in answer.extra or {} if f"extra.{name}" in still]:
            print(f"Left out, because no change of `data` changed them: {', '.join(constants)}.")
        answer.extra = {name: v for name, v in (answer.extra or {}).items() if name not in constants} or None
        answer.recorded = [_without(item, constants) for item in answer.recorded or [] if item["name"] not in constants]
        answer.recorded = answer.recorded or None
        return answer

    def _unsettled(self, answer: CustomAnswer, still: set[str]) -> bool:
        return bool(self._typed(answer, still)) or any(name.startswith("extra.") for name in still)

    def _typed(self, answer: CustomAnswer, still: set[str]) -> list[str]:
        """A table's column may stand still if it holds keys, which are values of the data, or counts of its rows."""
        typed = sorted(name for name in still if not name.startswith(("extra.", "table.")))
        quantities, tables = answer.quantities(), enumerate(answer.tables)
        columns = {f"table.{n}.{place}.": name for n, table in tables for place, name in enumerate(table.columns)}
        for start, column in columns.items():
            cells = {name: value for name, value in quantities.items() if name.startswith(start)}
            values, data = pd.Series(list(cells.values()), dtype=float), self.data
            is_count = bool(((values % 1 == 0) & values.between(0, len(data))).all())
            if cells.keys() <= still and not (is_count or any(values.isin(data[name]).all() for name in data)):
                typed.append(f"the table's column {column}")
        return typed

    def _perturbed(self) -> Iterator[pd.DataFrame]:
        data, formula = self.data, self.hypothesis.formula
        for columns in ([parse_formula(formula).measures] if formula else []) + [list(data)]:
            for shuffled in (False, True):
                yield perturb(data, columns, self.seed, shuffled)
        # On disguised data a sound fit may rest at a bound, until the outcome is made to rise or fall.
        if formula and (parsed := parse_formula(formula)).terms:
            places = np.argsort(data[parsed.predictors[0]].sort_values().index)
            for ascending in (True, False):
                ordered = data[parsed.outcome].sort_values(ascending=ascending)
                yield data.assign(**{parsed.outcome: ordered.array[places]})

    def _upset(self) -> Iterator[pd.DataFrame]:
        """The data with half of the rows, and then with one column shifted or without its commonest value."""
        data, formula = self.data, self.hypothesis.formula
        yield data.sample(frac=0.5, random_state=self.seed).sort_index().reset_index(drop=True)
        named = [*parse_formula(formula).measures, *parse_formula(formula).predictors] if formula else []
        for name in [each for each in dict.fromkeys([*named, *data]) if each in data][:MOST_COLUMNS_UPSET]:
            if is_numeric_dtype(data[name]):
                yield data.assign(**{name: data[name] + 1})
            yield data[~data[name].isin(data[name].mode()[:1])].reset_index(drop=True)

    def _quietly(self, analyse: Analyse, data: pd.DataFrame) -> CustomAnswer:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            return self._call(analyse, data)

    def _call(self, analyse: Analyse, data: pd.DataFrame) -> CustomAnswer:
        random.seed(self.seed)
        np.random.seed(self.seed)
        tables = {name: frame.reset_index(drop=True) for name, frame in self.tables.items()}
        with record.captured() as recorded:
            returned = analyse(data.copy(), tables | {str(self.hypothesis.table): data.copy()})
        if not isinstance(returned, dict):
            raise NotAnAnswer('`analyse` must return a dict, such as {"estimate": ..., "se": ...}.')
        returned = _with_recorded(returned, recorded)
        plain = {key: _grid(v) if key == "table" else _plain(v) for key, v in returned.items() if v is not None}
        plain["recorded"] = recorded or None
        if isinstance(plain.get("df"), int | float):
            plain["df"] = [plain["df"]]
        try:
            return CustomAnswer.model_validate(plain)
        except ValidationError as error:
            problem = error.errors()[0]
            raise NotAnAnswer(f"In what `analyse` returned, {problem['loc'][0]}: {problem['msg']}.") from None

    def _check_shape(self, answer: CustomAnswer) -> None:
        rows, is_ratio = len(self.data), self.hypothesis.scale == "ratio"
        most = max(rows, *map(len, self.tables.values()))
        for wrong, problem in (
            (answer.se is None and answer.ci is None, "Return `se` or `ci` too."),
            (is_ratio and not (answer.ci and answer.ci[0] >= 0), "A ratio needs `ci`, which cannot be below zero."),
            (answer.ci and not answer.ci[0] <= answer.estimate <= answer.ci[1], "`ci` does not contain `estimate`."),
            (max(answer.n or 0, *(answer.df or [0])) > most, "`n` and `df` cannot exceed the number of rows."),
            (answer.fitted is not None and len(answer.fitted) != rows, "`fitted` needs one value per row of `data`."),
            (not all(map(str.isidentifier, answer.extra or {})), "The keys of `extra` must be plain names."),
        ):
            if wrong:
                raise NotAnAnswer(problem)


def _with_recorded(returned: dict[str, Any], recorded: list[dict[str, Any]]) -> dict[str, Any]:
    """What `record` was given joins `extra` and `table`, and so is held to the same checks."""
    for place, item in enumerate(recorded):
        name, extra = item["name"], returned.get("extra") or {}
        if any(earlier["name"].casefold() == name.casefold() for earlier in recorded[:place]):
            raise NotAnAnswer(f'"{name}" is recorded twice. Give each item a name of its own.')
        if item["kind"] == "table" and returned.get("table") is None:
            returned = returned | {"table": pd.DataFrame(item["rows"], columns=item["columns"])}
        elif item["kind"] in ("value", "estimate") and not isinstance(item["value"], str):
            low, high = item.get("ci") or (None, None)
            parts = {name: item["value"], f"{name}_low": low, f"{name}_high": high, f"{name}_p": item.get("p")}
            numbers = {key: value for key, value in parts.items() if value is not None}
            if repeated := numbers.keys() & extra.keys():
                raise NotAnAnswer(f'"{min(repeated)}" is recorded twice. Give each number a name of its own.')
            returned = returned | {"extra": extra | numbers}
        elif item["kind"] == "figure":
            raise NotAnAnswer(f'The figure "{name}" cannot be recorded here. Return `fitted`, and the study draws it.')
    return returned


def _without(item: dict[str, Any], constants: list[str]) -> dict[str, Any]:
    """An estimate keeps its interval and p only if they are computed from the data."""
    if item["kind"] != "estimate":
        return item
    typed = {part for part in ("low", "high", "p") if f"{item['name']}_{part}" in constants}
    return item | {"ci": None if typed - {"p"} else item["ci"], "p": None if "p" in typed else item["p"]}


def _plain(value: Any) -> Any:
    return value if isinstance(value, dict) else np.asarray(value).tolist()


def _grid(table: Any) -> CustomTable:
    if not isinstance(table, pd.DataFrame) or not 0 < table.size <= MOST_CELLS:
        raise NotAnAnswer(f"`table` must be a DataFrame with from one to {MOST_CELLS} cells.")
    table = table.reset_index(drop=not any(table.index.names))

    def cell(value: Any) -> float | str | None:
        if isinstance(value, int | float | np.number) and not isinstance(value, bool):
            return float(value) if math.isfinite(value) else None
        return None if value is None or value is pd.NA else str(value)[:200]

    return CustomTable(
        columns=list(map(str, table)), rows=[list(map(cell, row)) for row in table.itertuples(index=False)]
    )


def _moved(first: CustomAnswer, second: CustomAnswer) -> set[str]:
    later = second.quantities()
    return {
        n for n, value in first.quantities().items() if not math.isclose(value, later.get(n, value), rel_tol=LEAST_MOVE)
    }
