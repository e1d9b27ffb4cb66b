"""What a kind of study gives the analyst."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.study.folder import Study


@dataclass(frozen=True)
class Assignment:
    """The `tables` that the analyst may read, of which the first is `df`, and the `goal` of its supporting work.

    The question, the notes, the columns, and the report's results and tables are told to it besides.
    """

    tables: Mapping[str, pd.DataFrame]
    goal: str
    # Code's own cells, each a sentence of why and its source. They run with a model or without, and perhaps outside
    # the sandbox, so a user's text must be in them as a literal.
    cells: Sequence[tuple[str, str]] = ()
    # What code will draw, in a few words each.
    figures: Sequence[str] = ()
    # The printed names of the columns that the study analyses, which the analyst is told first.
    labels: Mapping[str, str] = field(default_factory=dict)
    # The columns of numbers that are analysed as amounts, and so are never taken for identifiers.
    amounts: Collection[str] = ()
    # More names that any cell may use, each with the code that defines it, and what the analyst is told of them.
    helpers: Mapping[str, str] = field(default_factory=dict)
    about_helpers: str = ""
    # Columns that hold no one's data, such as a run's scores or a model's predictions.
    impersonal: Collection[str] = ()

    @property
    def shown_by_row(self) -> list[str]:
        """The columns that the analyst may see row by row, as it does in a figure."""
        return list(dict.fromkeys([*self.labels, *self.amounts, *self.impersonal]))

    def shared_tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """Return the tables with placeholders for withheld values, so that no code can print one in any form."""
        study_values.guard(study)
        withheld, shared = masking.current().by_column, {}
        for name, frame in self.tables.items():
            columns = [column for column in frame if withheld.get(column)]
            shared[name] = frame.assign(**{column: self._recoded(frame[column]) for column in columns})
        return shared

    def _recoded(self, values: pd.Series) -> pd.Series:
        entries = masking.current().by_column[str(values.name)]
        is_personal = any(entry.is_personal for entry in entries.values())
        if pd.api.types.is_numeric_dtype(values) and (values.name in self.amounts or not is_personal):
            return values
        names = {value: level_name(value) for value in values.dropna().unique()}
        codes = {value: entries[name].placeholder if name in entries else name for value, name in names.items()}
        recoded, in_order = values.map(codes).astype("str"), [codes[value] for value in sorted(codes)]
        if values.name in self.labels and in_order != sorted(in_order):
            # An analysed factor keeps the order of its real levels, as it does in the results and in an export.
            return recoded.astype(pd.CategoricalDtype(list(dict.fromkeys(in_order)), ordered=True))
        return recoded


def is_printable(values: pd.Series, most_levels: int = 6) -> bool:
    """Say whether a table can sum a column up, or name its few values, with none that is withheld."""
    withheld = masking.current().by_column.get(str(values.name), {})
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > most_levels:
        return not any(entry.is_personal for entry in withheld.values())
    return 1 < values.nunique() <= most_levels and not withheld
