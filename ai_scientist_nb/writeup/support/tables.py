"""Helpers for a paper's tables, which any cell may use."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ai_scientist_nb import record
from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.writeup.numbers import ALPHA, p_value
from ai_scientist_nb.writeup.recorded.cell_kinds import scale_of

MOST_LEVELS = 12
SKEWED = 1.5
NARROW = 0.05
# Limits that are even to within this share of their width may be so by chance.
EVEN_WITHIN = 1e-4
NONE = "–"
Size = Callable[[pd.Series], int]


def with_ci(
    estimate: float,
    ci: Sequence[float] | None,
    decimals: int | None = None,
    scale: Literal["ratio", "difference"] | None = None,
) -> str:
    """Return an estimate and its 95% interval for a table's cell, rounded to suit the interval's width.

    Without a `scale`, it is a ratio or a difference if its limits lie evenly around it on that scale.

    >>> with_ci(0.5754, (0.4142, 0.7995))
    '0.58 [0.41, 0.80]'
    """
    if scale not in (None, "ratio", "difference"):
        raise BadInput(f'with_ci: scale is {scale!r}; choose "difference" or "ratio".')
    if ci is None:
        text = _fixed(estimate, _decimals(abs(estimate)) + 1 if decimals is None else decimals)
        return record.of_kind(text, scale) if scale else text
    low, high = map(float, ci)
    places = _suited(estimate, low, high) if decimals is None else decimals
    text = f"{_fixed(estimate, places)} [{_fixed(low, places)}, {_fixed(high, places)}]"
    return record.of_kind(text, scale or scale_of(estimate, low, high, (high - low) * EVEN_WITHIN))


def _suited(estimate: float, low: float, high: float) -> int:
    """A ratio, whose interval is even on the log scale, has two decimals unless the interval is very narrow."""
    places = _decimals(abs(high - low) / 2)
    is_ratio = 0 < low < high < 100 and abs(math.sqrt(low * high) - estimate) < abs((low + high) / 2 - estimate) / 2
    if is_ratio and high - low >= NARROW:
        places = 2
    # No limit is rounded on to the value of no effect.
    return places + any(limit != round(limit, places) in (0, 1) for limit in (low, high))


def p_text(p: float | None) -> str:
    """Return a p-value for a table's cell as the paper prints it, such as .231 or < .001."""
    return NONE if p is None or math.isnan(p) else record.of_kind(p_value(p, ALPHA).removeprefix("= "), "p")


def sample_table(
    frame: pd.DataFrame,
    columns: Mapping[str, str] | Sequence[str],
    by: str | None = None,
    counts: Collection[str] = (),
    medians: Collection[str] | None = None,
    unit: str | None = None,
    weights: str | None = None,
    survey_weights: str | None = None,
) -> pd.DataFrame:
    """Describe a sample, with a column for each group of `by` and one for all. `columns` may give each one's label.

    Text, columns of two values and `counts` are counted. Other numbers get a mean, or a median if they are skewed or
    in `medians`. A column that never varies within a `unit` counts each unit once. `weights` are frequencies.
    With `survey_weights`, shares, means and quartiles are weighted, and counts are not.
    """
    labels = dict(columns) if isinstance(columns, Mapping) else {name: name for name in columns}
    # Each row is labelled with its weight.
    frame = frame.set_axis(
        frame[held].fillna(0).to_numpy() if (held := weights or survey_weights) else np.ones(len(frame))
    )

    def size(rows: pd.DataFrame | pd.Series) -> int:
        return round(rows.index.to_numpy().sum()) if weights else len(rows)

    groups, means = _groups(frame, by), list[str]()
    is_repeated = unit is not None and frame[unit].dropna().duplicated().any()
    rows = [("Observations, n" if is_repeated else "n", [f"{size(group):,}" for group in groups.values()])]
    if is_repeated:
        rows.insert(0, (f"{labels.get(str(unit), 'Units')}, n", [f"{g[unit].nunique():,}" for g in groups.values()]))
    for name in (each for each in labels if each not in (by, unit)):
        is_trait = is_repeated and frame.groupby(str(unit))[name].nunique(dropna=False).max() == 1
        parts = [(group.drop_duplicates(unit) if is_trait else group)[name] for group in groups.values()]
        whole = parts[-1].dropna()
        if name in counts or not is_numeric_dtype(whole) or is_bool_dtype(whole) or whole.nunique() <= 2:
            rows += _counted(labels[name], parts, size)
        else:
            is_skewed = abs(whole.skew()) > SKEWED if medians is None else name in medians
            rows.append(_summed_up(labels[name], parts, is_skewed, size))
            means += [] if is_skewed else rows[-1][1]
        if parts[-1].hasnans:
            rows.append((f"{labels[name]}: missing, n", [f"{size(part[part.isna()]):,}" for part in parts]))
    index = pd.Index([label for label, _ in rows], name="Characteristic")
    table = pd.DataFrame([cells for _, cells in rows], index=index, columns=list(groups))
    texts = (cell for _, cells in rows for cell in cells)
    table.attrs[record.SAMPLE_CELLS] = dict.fromkeys(texts, "described") | dict.fromkeys(means, "mean_sd")
    return table


def _groups(frame: pd.DataFrame, by: str | None) -> dict[str, pd.DataFrame]:
    """The last is the whole."""
    if by is None:
        return {"All": frame}
    if frame[by].nunique() > MOST_LEVELS:
        raise BadInput(f"sample_table: {by} has over {MOST_LEVELS} values. Cut it into groups first.")
    groups = {_heading(level, frame[by]): group for level, group in frame.groupby(by, observed=True)}
    if frame[by].hasnans:
        groups[_unused("Not known", groups)] = frame[frame[by].isna()]
    return groups | {_unused("All", groups): frame}


def _heading(level: object, values: pd.Series) -> str:
    """With a capital, if it is a plain word and no other level has one."""
    name = _level(level)
    is_plain = name.isalpha() and all(str(each).islower() for each in values.dropna().unique())
    return name.capitalize() if is_plain else name


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name} (together)", taken) if name in taken else name


def _level(level: object) -> str:
    return ("yes" if level else "no") if pd.api.types.is_bool(level) else level_name(level)


def _counted(label: str, parts: list[pd.Series], size: Size) -> Iterator[tuple[str, list[str]]]:
    """Shares are of those whose value is known."""
    levels = parts[-1].dropna().drop_duplicates().sort_values()
    if len(levels) > MOST_LEVELS:
        yield f"{label}, distinct values", [f"{part.nunique():,}" for part in parts]
        return
    for level in levels:
        found = [part.dropna() == level for part in parts]
        cells = [f"{size(each[each]):,} ({100 * _mean(each):.1f})" if len(each) else NONE for each in found]
        yield f"{label}: {_level(level)}, n (%)", cells


def _mean(values: pd.Series) -> float:
    weights = values.index.to_numpy()
    return float(np.average(values.to_numpy(float), weights=weights)) if weights.sum() else math.nan


def _summed_up(label: str, parts: list[pd.Series], is_skewed: bool, size: Size) -> tuple[str, list[str]]:
    whole = parts[-1].dropna().astype(float)
    spread = (whole.quantile(0.75) - whole.quantile(0.25) if is_skewed else 0) or whole.std()
    places = max(_decimals(spread / 2), int(spread < 100))

    def cell(values: pd.Series) -> str:
        if not (count := size(values)):
            return NONE
        if is_skewed:
            weights = None if values.index.nunique() == 1 else values.index.to_numpy()
            method: Any = "linear" if weights is None else "inverted_cdf"
            low, median, high = np.quantile(values.to_numpy(), [0.25, 0.5, 0.75], weights=weights, method=method)
            return f"{_fixed(median, places)} ({_fixed(low, places)} to {_fixed(high, places)})"
        variance = _mean((values - _mean(values)) ** 2) * count / (count - 1) if count > 1 else math.nan
        return f"{_fixed(_mean(values), places)} ({_fixed(math.sqrt(variance), places)})"

    cells = [cell(part.dropna().astype(float)) for part in parts]
    return f"{label}, {'median (quartiles)' if is_skewed else 'mean (SD)'}", cells


def _decimals(size: float) -> int:
    """As many as give this size two significant digits."""
    return max(0, 1 - math.floor(math.log10(size))) if 0 < size < math.inf else 2


def _fixed(number: float, decimals: int) -> str:
    if not math.isfinite(number):
        return NONE if math.isnan(number) else "∞" if number > 0 else "−∞"
    thousands = "," if abs(number) >= 10_000 else ""  # A smaller number may be a year.
    return f"{number:z{thousands}.{decimals}f}".replace("-", "−")
