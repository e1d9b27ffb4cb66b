"""What a notebook recorded, in its order and under its headings."""

import base64
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal

from markdown_it import MarkdownIt
from nbformat import NotebookNode
from pydantic import Field, PositiveFloat, model_validator

from ai_scientist_nb import record
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.records import Record, validate
from ai_scientist_nb.study.results import CustomTable, Result, Results
from ai_scientist_nb.writeup.numbers import ALPHA

EXECUTED = layout.notebook("recorded")
Role = Literal["supporting", "exploratory"]
# The names of the supporting cells that code writes start with this.
CODES_CELL = "code-"
PICTURE_FORMATS = ("png", "pdf", "svg")
HOW_TO_RECORD = """    from ai_scientist_nb import record

    record.value("deaths", int(dead.sum()), label="deaths")
    record.estimate("hr", hr, ci=(low, high), p=p, scale="ratio", label="hazard ratio")
    record.table("baseline", frame, caption="Patients at baseline")
    record.figure("survival", figure, caption="Survival by sex")"""


class RecordedItem(Record):
    """What every call of `record` gives. `section` counts the notebook's headings above it.

    `role` is None for a study's own results. Supporting and exploratory items are made after those, and each has the
    sentence that says `why` its cell was written.
    """

    name: str = Field(pattern=f"^{record.NAME}$")
    label: str
    cell: str
    section: int
    role: Role | None = None
    why: str | None = None
    # The notebook of a custom analysis that recorded it.
    made_in: str | None = None
    # The study's level of significance, which its report fills in.
    alpha: float = Field(ALPHA, exclude=True)

    @property
    def notebook(self) -> str:
        return self.made_in or (layout.notebook(self.role) if self.role else EXECUTED)

    @property
    def title(self) -> str:
        return self.label.strip() or self.name.replace("_", " ")


class RecordedValue(RecordedItem):
    """A number or a text."""

    kind: Literal["value"]
    value: int | float | str
    holds: record.CellKind | None = None


class RecordedEstimate(RecordedItem):
    """An estimate. A limit of None is infinite."""

    kind: Literal["estimate"]
    value: float
    ci: tuple[float | None, float | None] | None = None
    p: float | None = Field(None, ge=0, le=1)
    scale: Literal["difference", "ratio"]


class RecordedTable(RecordedItem):
    """A table, whose first `keys` columns were its index. `kinds` has what each cell is known to hold, if any is."""

    kind: Literal["table"]
    columns: list[str]
    rows: list[list[record.Scalar]]
    keys: int
    kinds: list[list[record.CellKind]] | None = None
    # Whether `sample_table` made all of it. Releases before 0.6.0 stored neither this nor any kind.
    is_sample: bool | None = None

    @model_validator(mode="after")
    def _is_a_grid(self) -> "RecordedTable":
        if {len(row) for row in self.rows} != {len(self.columns)}:
            raise ValueError("each row needs a cell for each column.")
        if self.kinds and list(map(len, self.kinds)) != list(map(len, self.rows)):
            raise ValueError("each cell needs a kind, or none does.")
        return self


class RecordedFigure(RecordedItem):
    """A figure, with all the `texts` that are written in it."""

    kind: Literal["figure"]
    inches: PositiveFloat
    texts: list[str]

    def file(self, extension: str) -> str:
        """Name the file that holds it as it was recorded."""
        return f"{layout.pictures(self.role) if self.role else layout.RECORDED_FIGURES}/{self.name}.{extension}"


Item = RecordedValue | RecordedEstimate | RecordedTable | RecordedFigure


class NotebookHeading(Record):
    """A heading in one of the notebook's Markdown cells."""

    level: int
    text: str


class Recording(Record):
    """All that one run of a notebook recorded. `remarks` are the analyst's own, which nothing has checked."""

    headings: list[NotebookHeading] = []
    items: list[Annotated[Item, Field(discriminator="kind")]] = []
    remarks: str | None = None

    @property
    def files(self) -> list[str]:
        """The files of its figures."""
        return [each.file(extension) for each in self.figures for extension in PICTURE_FORMATS]

    @property
    def figures(self) -> list[RecordedFigure]:
        return [item for item in self.items if isinstance(item, RecordedFigure)]

    def as_results(self) -> Results:
        """Return it in the form that every kind of study has. None has a verdict."""
        results = {}
        for item in self.items:
            result = Result(test="recorded", name=item.title, exploratory=True, notebook=EXECUTED, cell=item.cell)
            if isinstance(item, RecordedTable):
                result.table = CustomTable.model_validate({"columns": item.columns, "rows": item.rows})
            elif isinstance(item, RecordedEstimate):
                low, high = item.ci or (None, None)
                result.estimate, result.p = item.value, item.p
                result.ci = None if low is None or high is None else (low, high)
            elif isinstance(item, RecordedValue) and not isinstance(item.value, str):
                result.estimate = float(item.value)
            results[item.name] = result
        return Results(results=results)


def gathered(notebook: NotebookNode, role: Role | None = None) -> tuple[Recording, dict[str, bytes]]:
    """Return what an executed notebook recorded, and its figures' files by their names in a study."""
    headings, items, files = list[NotebookHeading](), dict[str, Item](), dict[str, bytes]()
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            headings += _headings_in(cell.source)
        for data in (output.data for output in cell.get("outputs", []) if record.MIME in output.get("data", {})):
            given = {key: part for key, part in data[record.MIME].items() if key != "files"}
            why = (cell.metadata.get("scientist", {}).get("why") or None) if role else None
            placed = given | {"cell": cell.id, "section": 0 if role else len(headings), "role": role, "why": why}
            placed.pop("made_in", None)
            (item,) = validate(Recording, {"items": [placed]}, f"What {in_words(cell.id)} recorded").items
            if earlier := items.get(item.name.casefold()):
                raise BadInput(_repeated(earlier, item))
            items[item.name.casefold()] = item
            if isinstance(item, RecordedFigure):
                encoded = {"png": data["image/png"], **data[record.MIME]["files"]}
                files |= {item.file(each): base64.b64decode(encoded[each]) for each in PICTURE_FORMATS}
    return Recording(headings=headings, items=list(items.values())), files


def in_words(cell: str) -> str:
    """Name a cell by its place in the notebook, as in "cell 4"."""
    return cell.replace("-", " ")


def _repeated(earlier: Item, item: Item) -> str:
    if earlier.cell == item.cell:
        where = f"twice in {in_words(item.cell)}. In a loop, put something of each turn in the name"
    else:
        where = f"in {in_words(earlier.cell)} and again in {in_words(item.cell)}. Rename one, or remove it"
    return f'The name "{item.name}" is recorded {where}, so that the paper knows which you mean.'


def _headings_in(text: str) -> Iterator[NotebookHeading]:
    tokens = MarkdownIt("commonmark").parse(text)
    for opening, inline in pairwise(tokens):
        parts = (inline.children or []) if opening.type == "heading_open" else []
        if words := "".join(part.content for part in parts if part.type in ("text", "code_inline")).strip():
            yield NotebookHeading(level=int(opening.tag[1]), text=words)
