"""Where a stored thing and its recomputed twin first differ."""

import math
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

# Relative. It allows for another machine's linear algebra, and is far below what a manuscript prints.
TOLERANCE = 1e-6


def in_records(stored: Any, fresh: Any, place: str = "", may_add: bool = False) -> Iterator[str]:
    """Yield each place where two records differ. `may_add` allows for what an earlier release left out or masked."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored if may_add else stored | fresh:
            yield from in_records(stored.get(key), fresh.get(key), f"{place}.{key}".lstrip("."), may_add)
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for position, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from in_records(pair[0], pair[1], f"{place}[{position}]", may_add)
    elif not _same(stored, fresh, place) and not (may_add and isinstance(stored, str) and "[masked]" in stored):
        yield f"{place} is {_shown(stored)}, but recomputes as {_shown(fresh)}"


def _same(stored: Any, fresh: Any, place: str) -> bool:
    if isinstance(stored, float) and isinstance(fresh, float):
        is_p = place.endswith((".p", ".p_adjusted"))  # These are meaningful however small.
        return math.isclose(stored, fresh, rel_tol=TOLERANCE, abs_tol=0 if is_p else 1e-14)
    return bool(stored == fresh)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "present"
    return "absent" if pd.isna(value) else f"{value:.10g}" if isinstance(value, float) else f'"{value}"'


def in_tables(stored: pd.DataFrame, fresh: pd.DataFrame, share: float = 0) -> Iterator[str]:
    """Yield the columns that came or went, the first line that did, and each column's first changed value.

    Numbers may differ by this `share` of their column's largest.
    """
    for name in stored.columns.symmetric_difference(fresh.columns):
        yield f"the column {name} has {'gone' if name in stored else 'appeared'}"
    for line in stored.index.symmetric_difference(fresh.index)[:1]:
        yield f"line {line} has {'gone' if line in stored.index else 'appeared'}"
    old, new = stored.align(fresh, join="inner")
    for name in old:
        if is_numeric_dtype(old[name]) and is_numeric_dtype(new[name]):
            slack = share and share * np.abs(old[name][np.isfinite(old[name])].to_numpy()).max(initial=0)
            same = np.isclose(old[name], new[name], rtol=1e-12, atol=slack, equal_nan=True)
        else:
            same = (old[name].astype(object) == new[name].astype(object)) | (old[name].isna() & new[name].isna())
        for line in old.index[~same][:1]:
            yield f"line {line}, column {name}, was {_shown(old[name][line])} and is now {_shown(new[name][line])}"


def in_text(stored: Path, fresh: Path) -> Iterator[str]:
    """Yield the first place where two text files differ."""
    lines = (path.read_text(encoding="utf-8", errors="replace").splitlines() for path in (stored, fresh))
    for number, (old, new) in enumerate(zip_longest(*lines, fillvalue=""), 1):
        if old != new:
            at = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
            around = slice(max(0, at - 25), at + 25)
            yield f'line {number} reads "{old[around]}", but the replay gives "{new[around]}"'
            return
