"""What the analyst is told of a study: the question, the tables, the results, and what the paper has already."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.outline import shortened
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.drafting.context import compact
from ai_scientist_nb.writeup.figures.record import figures_of
from ai_scientist_nb.writeup.report import Report, report_of
from ai_scientist_nb.writeup.support.assignment import Assignment
from ai_scientist_nb.writeup.support.typed import numbers_in

# In characters, for all the tables' columns and for all the results.
ROOM_FOR_COLUMNS, ROOM_FOR_RESULTS = 2400, 3600
MOST_LEVELS_LISTED = 8
MOST_DESIGN_VALUES = 20


@dataclass(frozen=True)
class AnalystBriefing:
    """A study as its analyst sees it."""

    study: Study
    assignment: Assignment

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.assignment.shared_tables(self.study)

    @cached_property
    def report(self) -> Report:
        return report_of(self.study)

    @property
    def _existing(self) -> Iterator[str]:
        """The paper's tables of results, with their headings, and its figures."""
        for table in self.report.printed_tables.values():
            is_apart = table.name in (*self.report.appended, *self.report.central)
            if not is_apart and not table.holder.startswith(("sample.", "study.table")):
                yield f"{compact(table.title)} [{compact(', '.join(table.header))}]"
        # Until the supporting analyses are finished, any figures are those of an earlier run.
        drawn = figures_of(self.study).values() if "support" in self.study.state.finished else []
        yield from (f"a figure: {each}" for each in [compact(each.title) for each in drawn] or self.assignment.figures)

    @property
    def names_taken(self) -> set[str]:
        """Those of the paper's references and tables."""
        tables = (table.name for table in self.report.printed_tables.values())
        return {name.partition(".")[0] for name in (*self.report.values, *self.report.topics, *tables)}

    @cached_property
    def numbers(self) -> frozenset[float]:
        """Those that code may repeat: in the user's words, a column's few values, and the ends of its range."""
        words = [self.report.question, self.study.text(layout.NOTES), *self.assignment.labels.values()]
        words += [topic.statement for topic in self.report.topics.values()]
        for name, values in (column for frame in self.tables.values() for column in frame.items()):
            few = values.dropna().drop_duplicates()
            ends = (few.min(), few.max()) if len(few) and is_numeric_dtype(values) else ()
            words += [str(name).replace("_", " "), *map(level_name, few if len(few) <= MOST_DESIGN_VALUES else ends)]
        return frozenset(numbers_in("\n".join(words)))

    @property
    def basis(self) -> list[object]:
        """What the choice of analyses rests on. A corrected value does not reopen it, since the cells run again."""
        outcomes = {name: [topic.statement, topic.outcome] for name, topic in self.report.topics.items()}
        columns = {name: [f"{each} {kind}" for each, kind in t.dtypes.items()] for name, t in self.tables.items()}
        return [self.report.question, self.study.text(layout.NOTES), outcomes, columns, dict(self.assignment.helpers)]

    def text(self) -> str:
        """Return the part of the prompt that describes the study."""
        report, room = self.report, ROOM_FOR_COLUMNS // len(self.tables)
        # A kind's helpers come with their own account of the methods.
        parts, results = ("results",) if self.assignment.about_helpers else ("method", "results"), []
        for name, topic in report.topics.items():
            told = (report.values.get(f"{name}.{part}", "") for part in parts)
            said = compact(" ".join(told), with_tables=False)
            results.append(f"{name}. {topic.statement} {shortened(said, ROOM_FOR_RESULTS // len(report.topics))}")
        for table in (report.printed_tables[f"tbl:{name}"] for name in report.central):
            results.append(f"{compact(table.title)} (the paper has this table):")
            results += [compact("|".join(table.header)), *(compact("|".join(row)) for row in table.rows)]
        return render(
            "support-context",
            self.study.root,
            question=report.question,
            notes=self.study.text(layout.NOTES).strip(),
            tables={name: "\n".join(self._described(name, room)) for name in self.tables},
            results="\n".join(results),
            existing=list(self._existing),
            helpers=self.assignment.about_helpers,
        )

    def _described(self, table: str, room: int) -> Iterator[str]:
        """The analysed columns come first, and those that do not fit are only named."""
        frame, labels = self.tables[table], self.assignment.labels
        entries = self.study.load(Codebook, layout.CODEBOOK).tables if self.study.has(layout.CODEBOOK) else []
        known = {column.name: column for entry in entries for column in entry.columns}
        names = sorted(frame, key=lambda name: name not in labels)
        yield f"{len(frame)} rows"
        while names and (room > 0 or names[0] in labels):
            name = names.pop(0)
            codes = known[name].value_labels if name in known else None
            facts = [labels.get(name), name in known and known[name].description, codes and str(codes)]
            about = "; ".join(each[:120] for each in facts if each and each != name.replace("_", " "))
            yield (line := f"- {name}{f' [{about}]' if about else ''}: {_summary(frame[name])}")
            room -= len(line)
        if names:
            yield f"- also {shortened(', '.join(names), ROOM_FOR_COLUMNS // 4)}"


def _summary(values: pd.Series) -> str:
    counts, is_number = values.value_counts(), is_numeric_dtype(values) and not is_bool_dtype(values)
    if len(counts) <= MOST_LEVELS_LISTED:
        shown = level_name if is_number else repr
        said = ", ".join(f"{shown(level)} ({count})" for level, count in counts.sort_index().items())
    elif is_number:
        quartiles = " ".join(f"{each:.4g}" for each in values.quantile([0, 0.25, 0.5, 0.75, 1]))
        said = f"min/quartiles/max {quartiles}" + (f", {len(counts)} values" if len(counts) < len(values) / 5 else "")
    else:
        said = f"text, {len(counts)} values, such as {counts.index[0]!r}"
    missing = f"; {count} missing" if (count := values.isna().sum()) else ""
    return masking.mask(shortened(said, 240), is_data=True) + missing
