"""Hand a value, an estimate, a table or a figure from a notebook's cell to a paper.

Each call shows what it records, and stores it in the cell's output. It needs no study, and imports nothing heavy.
"""

import base64
import datetime
import decimal
import io
import math
import numbers
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, get_args

from ai_scientist_nb.errors import BadInput

__all__ = ["estimate", "figure", "table", "value"]

MIME = "application/vnd.ai-scientist-nb.record+json"
NAME = r"[A-Za-z][A-Za-z0-9_]{0,59}"
# The paper's own references start with these.
RESERVED = ("paper", "plan", "sample", "study")
MOST_CELLS = 5000
DPI, SCREEN_DPI = 300, 100
MOST_VECTOR_POINTS = 5000
Scalar = int | float | str | None
ColumnKind = Literal["p", "ratio", "difference", "mean_sd", "number"]
# An "interval" is an estimate with its limits, on a scale that is not known. A sample is "described".
CellKind = Literal[ColumnKind, "interval", "described", ""]
# Among a DataFrame's `attrs`, this gives the kind of each text that describes a sample.
SAMPLE_CELLS = "sample_cells"

# The kind of each text that a helper has formatted. pandas would not keep it with the text.
_formatted: dict[str, CellKind] = {}
_captured: ContextVar[list[dict[str, Any]] | None] = ContextVar("captured", default=None)
_taker: ContextVar[Callable[[Any, str], None] | None] = ContextVar("taker", default=None)
_outputs: ContextVar[list[dict[str, Any]] | None] = ContextVar("outputs", default=None)


def value(name: str, value: Any, label: str = "") -> None:
    """Record a number, a year or a short text, which prose gives as `{{name}}`.

    >>> record.value("deaths", int(dead.sum()), label="deaths")
    """
    where = _checked("value", name, label)
    plain = _scalar(value, where)
    if plain is None or (isinstance(plain, float) and math.isinf(plain)):
        raise BadInput(f"{where}: the value is {value}. Check what it is computed from, or record a text in its place.")
    shown = f"{plain:.6g}" if isinstance(plain, float) else plain
    item = {"kind": "value", "name": name, "label": label, "value": plain}
    if isinstance(plain, str) and plain in _formatted:
        item["holds"] = _formatted[plain]
    _show(item, f"{label or name}: {shown}")


def estimate(
    name: str,
    value: Any,
    ci: Any = None,
    p: Any = None,
    scale: Literal["difference", "ratio"] = "difference",
    label: str = "",
) -> None:
    """Record an estimate with its 95% interval and p-value: `{{name}}`, `{{name.ci}}` and `{{name.p}}` in prose.

    On the `scale` "ratio", no effect is 1 and not 0. A limit of the interval may be infinite.

    >>> record.estimate("hr", hr, ci=(low, high), p=p, scale="ratio", label="hazard ratio")
    """
    where = _checked("estimate", name, label)
    if scale not in ("difference", "ratio"):
        raise BadInput(f'{where}: scale is {scale!r}; choose "difference" or "ratio".')
    size = _number(value, "the estimate", where)
    limits = None if ci is None else _limits(ci, where)
    p = None if p is None else _number(p, "p", where)
    if math.isinf(size):
        raise BadInput(f"{where}: the estimate is infinite. Check that the model converged.")
    if limits and not limits[0] <= size <= limits[1]:
        raise BadInput(f"{where}: {size:g} is outside its interval, {limits[0]:g} to {limits[1]:g}. Use one scale.")
    if scale == "ratio" and min([size, *(limits or ())]) < 0:
        raise BadInput(f"{where}: a ratio and its limits cannot be negative. Give the ratio, not its logarithm.")
    if p is not None and not 0 <= p <= 1:
        raise BadInput(f"{where}: p is {p:g}, but must be from 0 to 1.")
    text = f"{label or name}: {size:.4g}"
    if limits:
        text += f", 95% CI [{limits[0]:.4g}, {limits[1]:.4g}]"
    if p is not None:
        text += f", p = {p:.3g}"
    stored = [None if math.isinf(limit) else limit for limit in limits] if limits else None
    _show({"kind": "estimate", "name": name, "label": label, "value": size, "ci": stored, "p": p, "scale": scale}, text)


def table(name: str, frame: Any, caption: str = "", kinds: Mapping[str, ColumnKind] | None = None) -> None:
    """Record a DataFrame or Series, which prose mentions as `@tbl:name`. `{{name.ROW.COLUMN}}` is one of its cells.

    Text stays as it is, and so does an index, unless it has no name and only numbers the rows from 0.
    `kinds` says what columns hold, as in `{"HR": "ratio"}`. Cells from `with_ci`, `p_text` or `sample_table` need none.

    >>> record.table("baseline", frame, caption="Patients at baseline")
    """
    import pandas as pd

    where = _checked("table", name, caption)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise BadInput(f"{where}: give a pandas DataFrame or Series, not a {type(frame).__name__}.")
    if not 0 < frame.size <= MOST_CELLS:
        raise BadInput(f"{where}: it has {frame.size:,} cells, and a paper's table may have from 1 to {MOST_CELLS:,}.")
    index = frame.index
    is_numbering = index.name is None and pd.api.types.is_integer_dtype(index) and sorted(index) == [*range(len(index))]
    keys = 0 if is_numbering else index.nlevels
    columns = [*(_heading(each, where) for each in index.names[:keys]), *(_heading(each, where) for each in frame)]
    starts = index.to_frame().itertuples(index=False, name=None)
    rows = [
        [_cell(each, where) for each in (*start[:keys], *rest)]
        for start, rest in zip(starts, frame.itertuples(index=False, name=None), strict=True)
    ]
    item = {"kind": "table", "name": name, "label": caption, "columns": columns, "rows": rows, "keys": keys}
    item |= _kinds_in(rows, columns, keys, kinds or {}, frame.attrs.get(SAMPLE_CELLS, {}), where)
    shown = pd.DataFrame(rows, columns=columns)
    html = shown.to_html(index=False, na_rep="")
    _show(item, f"{caption or name}\n{shown.to_string(index=False, na_rep='')}", {"text/html": _titled(item) + html})


def figure(name: str, figure: Any, caption: str = "") -> None:
    """Record a Matplotlib figure, or the one that an Axes or a seaborn grid is in. Prose mentions it as `@fig:name`.

    >>> record.figure("survival", figure, caption="Survival by sex")
    """
    from matplotlib.text import Text

    where = _checked("figure", name, caption)
    whole = whole_figure(figure, where)
    if take := _taker.get():
        take(whole, caption)
        _show_only_once(whole)
        return
    _plain_log_ticks(whole)
    files = _files_of(whole)
    texts = sorted({text.get_text() for text in whole.findobj(Text) if text.get_visible()} - {""})
    inches = round(int.from_bytes(files["png"][16:20]) / DPI, 2)
    encoded = {extension: base64.b64encode(content).decode() for extension, content in files.items()}
    picture = {"image/png": encoded.pop("png")}
    item = {"kind": "figure", "name": name, "label": caption, "inches": inches, "texts": texts, "files": encoded}
    _show(item, caption or name, picture, {"image/png": {"width": int(SCREEN_DPI * inches)}})
    _show_only_once(whole)


def of_kind(text: str, kind: CellKind) -> str:
    """Return a cell's text, and remember its kind for any table that it is then recorded in."""
    _formatted[text] = kind
    return text


@contextmanager
def captured() -> Iterator[list[dict[str, Any]]]:
    """Gather what is recorded in the block into a list, and show none of it."""
    items: list[dict[str, Any]] = []
    token = _captured.set(items)
    try:
        yield items
    finally:
        _captured.reset(token)


@contextmanager
def figures_to(take: Callable[[Any, str], None]) -> Iterator[None]:
    """Hand each figure that is recorded in the block, with its caption, to a function that saves and shows it."""
    token = _taker.set(take)
    try:
        yield
    finally:
        _taker.reset(token)


@contextmanager
def as_outputs() -> Iterator[list[dict[str, Any]]]:
    """Gather what is recorded in the block as a cell's outputs, for a cell that is run with no kernel of its own."""
    outputs: list[dict[str, Any]] = []
    token = _outputs.set(outputs)
    try:
        yield outputs
    finally:
        _outputs.reset(token)


def _checked(kind: str, name: Any, label: Any) -> str:
    """How an error names the call."""
    if not isinstance(name, str):
        raise BadInput(f'record.{kind} takes a name first, as in record.{kind}("my_{kind}", ...).')
    where = f"record.{kind}({name!r})"
    if not re.fullmatch(NAME, name):
        raise BadInput(f"{where}: a name starts with a letter, and has up to 60 plain letters, digits and underscores.")
    if name in RESERVED:
        raise BadInput(f'{where}: the paper uses that name itself. Choose another, such as "{name}_{kind}".')
    if not isinstance(label, str):
        raise BadInput(f"{where}: a label or caption is a text, not a {type(label).__name__}.")
    return where


def _is_missing(given: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if pandas and pandas.api.types.is_scalar(given):
        return bool(pandas.isna(given))
    return given is None or (isinstance(given, float) and math.isnan(given))


def _scalar(given: Any, where: str) -> Scalar:
    """Python's own number or text, or None for a missing value."""
    if getattr(given, "size", None) == 1 and hasattr(given, "dtype") and given.dtype.kind in "mM":
        import pandas as pd

        given = pd.Series(given).iloc[0]
    elif getattr(given, "size", None) == 1 and hasattr(given, "item"):
        given = given.item()
    if _is_missing(given):
        return None
    if isinstance(given, bool):
        return "yes" if given else "no"
    if isinstance(given, numbers.Integral):
        return int(given)
    if isinstance(given, numbers.Real | decimal.Decimal):
        return float(given)
    if isinstance(given, datetime.date):
        return str(given).removesuffix(" 00:00:00")
    if not isinstance(given, str) and (hasattr(given, "__len__") or callable(given)):
        raise BadInput(
            f"{where}: give one number or text, not a {type(given).__name__}. For several, use record.table."
        )
    return str(given)


def _number(given: Any, what: str, where: str) -> float:
    plain = _scalar(given, where)
    if plain is None or isinstance(plain, str):
        raise BadInput(f"{where}: {what} is {given!r}, which is not a number.")
    return float(plain)


def _limits(ci: Any, where: str) -> list[float]:
    import numpy as np

    if len(limits := np.ravel(np.asarray(ci, dtype=object))) != 2:
        raise BadInput(f"{where}: ci is two numbers, as in ci=(low, high).")
    return [_number(limit, "a limit of ci", where) for limit in limits]


def _cell(given: Any, where: str) -> Scalar:
    if isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1:  # Such as the interval in pingouin's tables.
        parts = [_scalar(each, where) for each in given]
        return f"[{', '.join(f'{each:.4g}' if isinstance(each, float) else str(each) for each in parts)}]"
    plain = _scalar(given, where)
    return ("∞" if plain > 0 else "−∞") if isinstance(plain, float) and math.isinf(plain) else plain


def _kinds_in(
    rows: list[list[Scalar]], columns: list[str], keys: int, given: Any, described: Mapping[Any, str], where: str
) -> dict[str, Any]:
    choices = get_args(ColumnKind)
    if not isinstance(given, Mapping) or any(kind not in choices for kind in given.values()):
        raise BadInput(f'{where}: kinds is as in {{"HR": "ratio"}}, where each is one of {", ".join(choices)}.')
    declared = {_heading(name, where): kind for name, kind in given.items()}
    if unknown := sorted(declared.keys() - set(columns)):
        raise BadInput(f'{where}: kinds names "{unknown[0]}", which is not a column of the table.')
    known: dict[Any, str] = {**_formatted, **described}
    kinds = [
        [declared.get(name) or known.get(cell, "") for name, cell in zip(columns, row, strict=True)] for row in rows
    ]
    is_sample = keys == 1 and all(cell in described for row in rows for cell in row[keys:])
    return {"is_sample": is_sample, **({"kinds": kinds} if any(map(any, kinds)) else {})}


def _heading(given: Any, where: str) -> str:
    parts = (_cell(part, where) for part in (given if isinstance(given, tuple) else [given]))
    return " ".join(
        f"{part:.15g}" if isinstance(part, float) else str(part) for part in parts if part not in (None, "")
    )


def _titled(item: dict[str, Any]) -> str:
    from html import escape

    return f"<p><b>{escape(item['label'] or item['name'])}</b></p>"


def whole_figure(given: Any, where: str) -> Any:
    """Return the Matplotlib figure that something is in. `where` names the call, for an error."""
    from matplotlib.figure import Figure

    if isinstance(given, Sequence) and given and not isinstance(given, str):  # What `plt.subplots` or `plot` returns.
        given = given[0]
    elif hasattr(given, "flat") and given.size:
        given = given.flat[0]
    whole = getattr(getattr(given, "figure", None), "figure", None)  # Twice, since the first may be a subfigure.
    if not isinstance(whole, Figure):
        raise BadInput(f"{where}: give a Matplotlib figure, an Axes or a seaborn grid, not a {type(given).__name__}.")
    if not (whole.axes or whole.images):
        raise BadInput(f"{where}: the figure is empty. Record it before plt.show(), or keep it in a variable.")
    return whole


def _plain_log_ticks(whole: Any) -> None:
    """A log axis labels its ticks in mathtext, which a study's style leaves unread, since labels hold users' text."""
    from matplotlib import rcParams, ticker

    for axis in (
        () if rcParams["text.parse_math"] else (each for axes in whole.axes for each in (axes.xaxis, axes.yaxis))
    ):
        if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
            low, high = sorted(axis.get_view_interval())
            axis.set_minor_formatter("{x:g}" if 0 < high < 10 * low else ticker.NullFormatter())


def _files_of(whole: Any) -> dict[str, bytes]:
    """They hold no date, so the same figure gives the same bytes. Dense points are not kept as vectors."""
    import matplotlib

    drawn = [each for axes in whole.axes for each in axes.collections if not each.get_rasterized()]
    dense = [each for each in drawn if len(each.get_offsets()) > MOST_VECTOR_POINTS]
    files = {}
    try:
        for each in dense:
            each.set_rasterized(True)
        with matplotlib.rc_context({"svg.hashsalt": "figure", "pdf.fonttype": 42}):
            for extension, undated in (("png", {}), ("pdf", {"CreationDate": None}), ("svg", {"Date": None})):
                whole.savefig(saved := io.BytesIO(), format=extension, dpi=DPI, metadata=undated, bbox_inches="tight")
                files[extension] = saved.getvalue()
    finally:
        for each in dense:
            each.set_rasterized(False)
    return files


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _show_only_once(whole: Any) -> None:
    """The inline backend shows open figures when a cell ends. Until then, the cell may still use this one."""
    shell, pyplot = _shell(), sys.modules.get("matplotlib.pyplot")
    if shell and pyplot and "inline" in pyplot.get_backend():

        def close() -> None:
            shell.events.unregister("post_execute", close)
            pyplot.close(whole)

        shell.events.callbacks["post_execute"].insert(0, close)


def _show(item: dict[str, Any], text: str, more: dict[str, str] | None = None, metadata: Any = None) -> None:
    data = {MIME: item, "text/plain": text, **(more or {})}
    if (items := _captured.get()) is not None:
        items.append(item)
    elif (outputs := _outputs.get()) is not None:
        outputs.append({"output_type": "display_data", "data": data, "metadata": metadata or {}})
    elif _shell():
        from IPython.display import display

        display(data, metadata=metadata, raw=True)
    else:
        print(text)
