"""The flow table: where every row went. Each N in a paper comes from here."""

import pandas as pd
from pydantic import Field

from ai_scientist_nb.study.records import Record


class Removal(Record):
    """The rows that were removed for one reason. `participants` counts those who have no row left."""

    reason: str
    where: str
    rows: int
    participants: int | None = None
    sources: list[str] = []


class Flow(Record):
    """One table's rows: `read` less `removed` is `kept`. `left_out` are rows of its sources that it never had."""

    read: int
    removed: list[Removal] = []
    kept: int
    participant: str | None = None
    participants_read: int | None = None
    participants_kept: int | None = None
    made: str | None = None
    sources: list[str] = []
    left_out: list[Removal] = []
    # By column, how many sealed rows had a value that was infinite or had no code, and was taken as missing.
    undefined: dict[str, int] = Field({}, exclude_if=lambda given: not given)


class Sample(Record):
    """The flow of rows through every prepared table."""

    tables: dict[str, Flow]
    # By an exclusion's position in the plan, why the tables cannot be made without it.
    indispensable: dict[int, str] = {}


def removal(reason: str, where: str, frame: pd.DataFrame, gone: pd.Series, participant: str | None) -> Removal:
    """Count the rows that `gone` marks, and the participants who are lost with them."""
    people = frame.get(participant)
    lost = None if people is None else people.nunique() - people[~gone].nunique()
    return Removal(reason=reason, where=where, rows=int(gone.sum()), participants=lost)


def flow_table(sample: Sample) -> pd.DataFrame:
    """Return a table of the rows and participants at each step."""
    rows = []
    for name, flow in sample.tables.items():
        rows += [(name, f"left out: {each.reason}", each.rows, each.participants) for each in flow.left_out]
        rows.append((name, "made" if flow.made else "read", flow.read, flow.participants_read))
        rows += [(name, f"excluded: {each.reason}", each.rows, each.participants) for each in flow.removed]
        rows += [(name, f"taken as missing: {column}", count, None) for column, count in flow.undefined.items()]
        rows.append((name, "kept", flow.kept, flow.participants_kept))
    table = pd.DataFrame(rows, columns=["table", "step", "rows", "participants"]).set_index(["table", "step"])
    return table.astype("Int64").dropna(axis=1, how="all")
