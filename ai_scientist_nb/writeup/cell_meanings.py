"""What a table's cell says of an effect, read from its kind and its row."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from ai_scientist_nb.record import CellKind
from ai_scientist_nb.writeup.numbers import ALPHA
from ai_scientist_nb.writeup.recorded.cell_kinds import scale_of

NUMBER = r"[−-]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
WITH_INTERVAL = re.compile(rf"(?:.* = )?({NUMBER})?,?\s*(?:95% CI )?[(\[]({NUMBER})(?: to |[,;]\s|–)({NUMBER})[)\]]")
P_VALUE = re.compile(r"(?:.*\bp )?([=<>]?) ?(0?\.\d+|[01](?:\.0+)?)")
NULLS = {"ratio": (1,), "difference": (0,)}


@dataclass(frozen=True)
class CellMeaning:
    """A cell's kind, with the estimate and 95% limits and the printed p-value that it has or that belong to it."""

    kind: CellKind = ""
    interval: tuple[float, float, float] | None = None
    p: str = ""

    @classmethod
    def of(cls, printed: str, kind: CellKind = "", p: str = "") -> "CellMeaning":
        """Read a cell as it is printed. Limits in round brackets are an interval only if the kind says so."""
        text = printed.replace("\\", "")
        if kind == "p":
            return cls(kind, p=text)
        found = WITH_INTERVAL.fullmatch(text)
        if not found or kind in ("described", "number") or not (kind or "[" in text):
            return cls(kind, p=p)
        low, high = _number(found[2]), _number(found[3])
        value = _number(found[1]) if found[1] else (low + high) / 2
        if kind not in NULLS:
            slack = 0.5 * 10 ** -len(found[2].partition(".")[2])
            kind = scale_of(value, low, high, slack if found[1] else math.inf)
        return cls(kind, (value, low, high), p)

    @property
    def has_evidence(self) -> bool:
        return bool(self.interval or P_VALUE.fullmatch(self.p))

    def shows_effect(self, alpha: float) -> bool | None:
        """Say whether it rules out no effect at this level, or return None if that cannot be told."""
        answers = {self.excludes(null, alpha) for null in NULLS.get(self.kind, (0, 1))} if self.interval else set()
        return answers.pop() if len(answers) == 1 else _is_below(self.p, alpha)

    def excludes(self, bound: float, alpha: float) -> bool:
        """Say whether the interval leaves a number out, once it is stretched from 95% to this level."""
        assert self.interval
        value, low, high = self.interval
        if self.kind == "ratio" and min(low, bound, value) > 0:
            value, low, high, bound = map(math.log, (value, low, high, bound))
        more = NormalDist().inv_cdf(alpha / 2) / NormalDist().inv_cdf(ALPHA / 2) - 1
        return not low - more * (value - low) <= bound <= high + more * (high - value)


def _number(text: str) -> float:
    return float(text.replace("−", "-").replace(",", ""))


def _is_below(printed: str, alpha: float) -> bool | None:
    if not (found := P_VALUE.fullmatch(printed)):
        return None
    sign, p = found[1], float(found[2])
    if sign == "<":
        return True if p <= alpha else None
    if sign == ">":
        return False if p >= alpha else None
    return None if p == alpha else p < alpha


def meanings_in(cells: Sequence[str], kinds: Sequence[CellKind]) -> Iterator[CellMeaning]:
    """Yield the meaning of each cell of a row. A p-value belongs to the cells before it, as far back as an estimate."""
    own = [CellMeaning.of(cell, kind) for cell, kind in zip(cells, kinds, strict=True)]
    are_limits = [
        each.interval is not None and cell.lstrip("\\")[0] in "[(" for each, cell in zip(own, cells, strict=True)
    ]
    for at, (cell, kind) in enumerate(zip(cells, kinds, strict=True)):
        later = (
            own[n] for n in range(at + 1, len(own)) if own[n].kind == "p" or (own[n].interval and not are_limits[n])
        )
        p = next(later, CellMeaning()).p
        # An estimate and its limits may have a column each. The row's p-value, which may be adjusted, then decides.
        start = at - 1 if at and are_limits[at] else at
        if any(are_limits[start + 1 : start + 2]) and not own[start].interval:
            whole = CellMeaning.of(f"{cells[start]} {cells[start + 1]}", kinds[start] or kinds[start + 1])
            yield CellMeaning(whole.kind, None if p else whole.interval, p)
        else:
            yield CellMeaning.of(cell, kind, p)
