"""Make one of a plan's tables from another, and count the rows that do not reach it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from ai_scientist_nb.data import reshaping
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.prepare.flow import Removal, removal
from ai_scientist_nb.stats.expressions import computed, matching
from ai_scientist_nb.study.preparation import DerivedTable

Frames = dict[str, pd.DataFrame]
RunCode = Callable[[DerivedTable, pd.DataFrame, Frames], pd.DataFrame]


@dataclass
class TableStep:
    """The step that makes one table from `source`. `frames` are the tables so far, and `other` is the one to join."""

    table: DerivedTable
    source: str
    other: str | None
    frames: Frames
    participant: str | None
    left_out: list[Removal] = field(default_factory=list)

    def selected(self) -> pd.DataFrame:
        """Return the rows of the source that meet the step's `where`."""
        frame, where = self.frames[self.source], self.table.where
        if not where:
            return frame
        if not (wanted := matching(where, frame)).any():
            raise BadInput(f'no row of {self.source} meets "{where}".')
        return self._without(frame, ~wanted, f"rows of {self.source} not selected", f"not ({where})")

    def result(self, run_code: RunCode) -> pd.DataFrame:
        """Make the table, and count in `left_out` the rows that do not reach it."""
        table, frame = self.table, self.selected()
        if not table.is_coded:
            reshaping.require_columns(table.by, frame, self.source)
        if table.is_coded:
            frame = self._by_code(frame, run_code)
        elif table.summary:
            frame = _summarised(self._with_keys(frame, table.by), table.by, table.summary)
        elif table.spread:
            names = str(table.names)
            reshaping.require_columns([names], frame, self.source)
            frame = reshaping.spread(self._with_keys(frame, [*table.by, names]), table.by, table.spread, names)
        elif table.stack:
            frame = reshaping.stacked(frame, table.stack, str(table.names), str(table.values))
        elif self.other:
            frame = self._joined(frame, self.other)
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))

    def _without(self, frame: pd.DataFrame, gone: pd.Series, reason: str, where: str) -> pd.DataFrame:
        if not gone.any():
            return frame
        self.left_out.append(removal(reason, where, frame, gone, self.participant))
        return frame[~gone]

    def _with_keys(self, frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        if (gone := frame[keys].isna().any(axis=1)).all():
            raise BadInput(f"no row has a value for all of {', '.join(keys)}.")
        where = " or ".join(f"missing({key})" for key in keys)
        return self._without(frame, gone, f"rows of {self.source} with no {' or no '.join(keys)}", where)

    def _joined(self, frame: pd.DataFrame, other: str) -> pd.DataFrame:
        keys, right, keep = self.table.by, self.frames[other], self.table.unmatched == "keep"
        both = reshaping.joined(frame, right, keys, other, keep)
        if not keep:
            self._count_unmatched(frame, right, keys, f"rows of {self.source} with no match in {other}")
        self._count_unmatched(right, frame, keys, f"rows of {other} with no match in {self.source}")
        return both

    def _count_unmatched(self, frame: pd.DataFrame, other: pd.DataFrame, keys: list[str], reason: str) -> None:
        self._without(frame, ~reshaping.has_partner(frame, other, keys), reason, f"no match by {', '.join(keys)}")

    def _by_code(self, frame: pd.DataFrame, run_code: RunCode) -> pd.DataFrame:
        made = run_code(self.table, frame, self.frames)
        if shared := [key for key in self.table.by if key in frame]:
            self._count_unmatched(frame, made, shared, f"rows of {self.source} that the code left out")
        return made


def _summarised(frame: pd.DataFrame, keys: list[str], summary: dict[str, str]) -> pd.DataFrame:
    """A definition may use those above it, unless the source has a column of the same name."""
    frame, columns = frame.copy(deep=False), {}
    for name, text in summary.items():
        if name in keys:
            continue
        values = computed(text, frame, keys)
        groups = values.groupby([frame[key] for key in keys])
        if (varying := (groups.nunique() > 1).sum()) > 0:
            raise BadInput(
                f'{name} = "{text}" has several values for {varying:,} of the rows to be made. '
                "Reduce it with mean(), sum() or the like, or add it to by."
            )
        if not values.count():
            raise BadInput(f'{name} = "{text}" has no value on any row.')
        columns[name] = groups.first()
        if name not in frame:
            frame[name] = groups.transform("first")
    return pd.DataFrame(columns, index=frame.groupby(keys).size().index).reset_index()
