"""What a notebook of supporting analyses has loaded. This runs in the sandbox, beside the analyst's code."""

import json
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb import record
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.writeup.support.cases import CaseFilter
from ai_scientist_nb.writeup.support.printed_rows import PrintedRows

# In the sandbox's folder, this lists the tables' names, and each table is in a file named by its place.
TABLES = "tables.json"
FAULT = "Fault in the figure: "
MOST_LEVELS = 50
# The rows are dealt into this many parts, and each trial lacks one. So even a maximum changes in some trial.
TRIALS = 4
STYLE_IN_USE = ExitStack()


def supporting_tables() -> dict[str, pd.DataFrame]:
    """Return the tables of the study that this notebook is in, with placeholders for the values that are withheld."""
    if Path(TABLES).is_file():
        names = json.loads(Path(TABLES).read_bytes())
        return {name: pd.read_parquet(f"{place}.parquet") for place, name in enumerate(names)}
    from ai_scientist_nb.study.kinds import kind_of
    from ai_scientist_nb.study.stage import locate

    if (assignment := kind_of(study := locate("")).assignment(study)) is None:
        raise BadInput(f"{study.root} holds no tables for supporting analyses.")
    return assignment.shared_tables(study)


def use_figure_style(tables: Mapping[str, pd.DataFrame], colour: bool = True) -> None:
    """Give every later figure the paper's style, with fonts for the text in these tables."""
    import matplotlib

    from ai_scientist_nb.writeup.figures import style

    words = [str(name) for frame in tables.values() for name in frame]
    texts = [frame[name] for frame in tables.values() for name in frame.select_dtypes("str")]
    STYLE_IN_USE.close()
    STYLE_IN_USE.enter_context(
        style.styled(colour, [*words, *(str(v) for each in texts for v in each.unique()[:MOST_LEVELS])])
    )
    matplotlib.rcParams.update({"figure.figsize": (style.PAGE, 2.8), "figure.constrained_layout.use": True})


def with_fewer_rows(tables: Mapping[str, pd.DataFrame], trial: int) -> dict[str, pd.DataFrame]:
    """Return the tables without some of their rows, on which whatever is computed comes out differently."""
    parts = {name: np.random.default_rng(0).permutation(len(frame)) % TRIALS + 1 for name, frame in tables.items()}
    return {name: frame[parts[name] != trial] for name, frame in tables.items()}


class InspectingRecord:
    """Stands in for `record` while cells are developed. It keeps cases back, and says what is wrong with a figure."""

    def __init__(self, analysed: Collection[str]) -> None:
        self.cases = CaseFilter(list(supporting_tables().values()), analysed)
        self.cases.apply_to_printing()
        self.rows = PrintedRows(self.cases.tables, analysed)

    def __getattr__(self, name: str) -> Any:
        return getattr(record, name)

    def value(self, name: str, value: Any, label: str = "") -> None:
        """Record a value, unless it is a text that describes a case."""
        if isinstance(value, str) and self.rows.hidden(value) != value:
            raise BadInput(f"{name} gives a single row, which could identify someone. Sum it up.")
        record.value(name, value, label)

    def table(self, name: str, frame: Any, caption: str = "", kinds: Any = None) -> None:
        """Record a table, unless it lists cases."""
        if isinstance(frame, pd.DataFrame) and self._lists_cases(frame):
            raise BadInput(f"{name} lists single rows, which could identify someone. Sum them up.")
        record.table(name, frame, caption, kinds)

    def _lists_cases(self, frame: pd.DataFrame) -> bool:
        """One line of many may be a row by chance, as when one case is the largest in every way."""
        for each in (frame, frame.T):
            lines = [" ".join(map(str, row)) for row in each.head(MOST_LEVELS).itertuples()]
            if 2 * sum(self.rows.hidden(line) != line for line in lines) > len(lines):
                return True
        return bool(self.cases.kept_back(frame))

    def figure(self, name: str, figure: Any, caption: str = "") -> None:
        """Record a figure, and inspect it."""
        from ai_scientist_nb.writeup.figures.inspection import faults

        whole = record.whole_figure(figure, f"record.figure({name!r})")
        record.figure(name, whole, caption)
        # The saved picture grows to hold all its text.
        for fault in (each for each in faults(whole) if not each.endswith("is cut off.")):
            print(FAULT + fault)
