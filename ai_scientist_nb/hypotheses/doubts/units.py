"""Find the columns that may name a unit, such as a person, a cage or a school, to which several rows belong."""

import re
from dataclasses import dataclass, replace

import numpy as np
from pandas.api.types import is_numeric_dtype
from scipy import special

from ai_scientist_nb.hypotheses.doubts.case import Case, is_whole
from ai_scientist_nb.stats.dependence import Grouping
from ai_scientist_nb.stats.formula import term_text
from ai_scientist_nb.stats.model_frame import has_at_most

# Numbers of distinct values. The more a column has, the less else is needed to take it for a unit.
FEWEST_UNITS, SEVERAL, ENOUGH, MANY = 3, 6, 8, 12
# A smaller increase in an estimate's variance hardly changes a test's error rate.
HARMFUL = 1.3
MOST_MISSING = 0.2
MOST_LEVELS = 8


@dataclass(frozen=True)
class Unit:
    """A unit that `columns` name together. It is `nested` in a tested predictor if each has one value of that."""

    columns: tuple[str, ...]
    rows: Grouping
    nested: str | None = None
    is_sure: bool = False

    @property
    def setting(self) -> str:
        return self.columns[0] if len(self.columns) == 1 else term_text(self.columns)

    @property
    def words(self) -> str:
        return " and ".join(self.columns)


def units_in(case: Case) -> list[Unit]:
    """Return the possible units, the likeliest first. Of two that group the rows alike, only one is given."""
    named = [_as_named(case, name) for name in _named(case)]
    nested, sample = _all_nested(case), case.sample
    repeating = [name for name in case.others() if _repeats(sample, name)]
    if not (named or nested) and _numbered_within(sample, repeating):
        nested = _numbered_within(case, repeating)
    crossed = [] if named else [Unit((n,), case.grouping(n)) for n in repeating if _crossed(sample, n, len(repeating))]
    kept: list[Unit] = []
    for unit in [*named, *sorted(nested, key=_likeliest), *sorted(crossed, key=_likeliest)]:
        if not any(_adds_nothing(unit, earlier) for earlier in kept):
            kept.append(unit)
    return kept


def units_beside(case: Case, known: list[Grouping]) -> list[Unit]:
    """Return units with one value of a tested predictor that hold known ones, or cut across them as items do."""
    if not (found := _all_nested(case)):
        return []
    within = known[0].centred(case.residuals.outcome)

    def matters(unit: Unit) -> bool:
        if any(unit.rows.lies_within(each) for each in known):
            return False
        is_shared = len(unit.rows.crossed(known[0])) >= 2 * len(unit.rows)
        left = replace(case.residuals, outcome=case.grouping(str(unit.nested)).centred(within))
        return known[0].lies_within(unit.rows) or (is_shared and left.likeness(unit.rows).p < 0.1)

    return list(filter(matters, found))


def reused_across(case: Case, name: str) -> str | None:
    """Return a column in each of whose groups the numbering of units seems to start again."""
    units = case.grouping(name)
    if units.is_contiguous or not is_numbered(units):
        return None
    repeating = [other for other in case.others() if other != name and _repeats(case.sample, other)]
    if any(len(case.grouping(each)) < len(units) and units.lies_within(case.grouping(each)) for each in repeating):
        return None  # Another column, such as age, stays with the number.
    in_blocks = [other for other in repeating if case.grouping(other).is_contiguous]
    for other in [*filter(case.is_grouping, case.formula.predictors), *in_blocks]:
        cells = units.crossed(groups := case.grouping(other))
        if len(cells) >= 0.6 * len(units) * len(groups) > len(units) and not _agree(case, units, cells, groups):
            return other
    return None


def is_numbered(rows: Grouping) -> bool:
    """Return whether the labels count up, as 1, 2, 3 or m01, m02 do."""
    values = rows.values.dropna()
    if is_numeric_dtype(values):
        return is_whole(values) and values.max() - values.min() < 1.5 * len(values)
    first = [str(value) for value in values[:200]]
    stems = {re.sub(r"\d+", "0", value) for value in first}
    if len(stems) > max(1, len(first) // 4) or not all(stem.count("0") in (1, 2) for stem in stems):
        return False
    numbers = [int(re.findall(r"\d+", value)[-1][:18]) for value in first]
    return len(first) >= ENOUGH or max(numbers) - min(numbers) < 1.5 * len(first)


def _named(case: Case) -> list[str]:
    """The identifiers that the codebook knows of, if they repeat. People share addresses, so those do not count."""
    entry = case.entry
    known = [c.name for c in entry.columns if c.kind == "identifier" and not c.private] if entry else []
    names = [name for name in case.others() if name in known or (entry and name == entry.participant)]
    unique = [c.name for c in entry.columns if c.distinct + c.missing == entry.rows] if entry else []
    names = [name for name in names if name not in unique]
    names.sort(key=lambda name: name != (entry and entry.participant))
    return [name for name in names if case.grouping(name).values.notna().sum() > 1 and _has_twice(case, name)]


def _as_named(case: Case, name: str) -> Unit:
    """A name can mislead, so it settles the matter only if the rows bear it out."""
    rows = case.grouping(name)
    return Unit((name,), rows, nested_in(case, rows), len(rows) >= MANY or _is_laid_out(rows))


def _has_twice(case: Case, name: str) -> bool:
    rows = case.grouping(name)
    return bool(rows.sizes[rows.values.notna()].max() > 1)


def _repeats(case: Case, name: str, least: float = HARMFUL) -> bool:
    start = case.start_of(name)
    is_measured = is_numeric_dtype(start) and not is_whole(start)
    if start.isna().mean() > MOST_MISSING or (is_measured and start.nunique() > len(start) / 3):
        return False
    rows = case.grouping(name)
    return len(rows) > 1 and rows.typical_size >= least


def _is_laid_out(rows: Grouping) -> bool:
    """As units are by design, and a measurement's values are not."""
    return _is_even(rows) or (rows.is_contiguous and rows.sizes.mean() >= 2)


def _is_even(rows: Grouping) -> bool:
    """More so than chance would have it."""
    return bool(rows.unevenness < 0.1 and rows.sizes.var() < 0.1 * rows.sizes.mean())


def _is_label(rows: Grouping) -> bool:
    if not is_numeric_dtype(rows.values):
        return True
    return is_whole(rows.values) and (_counts_from_one(rows) or _is_laid_out(rows) or rows.unevenness < 0.4)


def _counts_from_one(rows: Grouping) -> bool:
    return is_numbered(rows) and (not is_numeric_dtype(rows.values) or 0 <= rows.values.min() <= 1)


def nested_in(case: Case, rows: Grouping) -> str | None:
    """Return a tested predictor of which each group has one value."""
    return next((name for name in case.tested if rows.lies_within(case.grouping(name))), None)


def _all_nested(case: Case) -> list[Unit]:
    """What is not nested in a sample of the rows is not nested in all of them."""
    sample = case.sample
    names = [
        name for name in case.others() if _repeats(sample, name, 1.01) and nested_in(sample, sample.grouping(name))
    ]
    return [unit for name in names if _repeats(case, name) and (unit := _nested(case, (name,), case.grouping(name)))]


def _nested(case: Case, columns: tuple[str, ...], rows: Grouping) -> Unit | None:
    if len(rows) <= FEWEST_UNITS or not (predictor := nested_in(case, rows)):
        return None
    groups = case.grouping(predictor)
    # It may be the predictor by another name. A measurement that stays with it shows that it is not.
    is_measure = not case.rows.is_factor(predictor) and len(groups) >= SEVERAL
    if len(rows) < len(groups) + 2 and not (is_measure and (not is_whole(groups.values) or differ(case, rows))):
        return None
    # A few repeated values can fall within one group by chance.
    if rows.sizes.mean() < 1.5 and len(rows.codes) - len(rows) < 10:
        return None
    if not (len(columns) > 1 or _is_label(rows) or differ(case, rows)):
        return None
    is_many = len(rows) >= max(ENOUGH, 2 * len(groups) if case.is_grouping(predictor) else 0)
    is_sure = len(columns) == 1 and is_many and _is_plainly_a_unit(case, columns[0], groups)
    return Unit(columns, rows, predictor, is_sure)


def _is_plainly_a_unit(case: Case, name: str, groups: Grouping) -> bool:
    """And not an amount by which the file is sorted, a few kinds, or the cell of a factorial design."""
    rows = case.grouping(name)
    is_named = _counts_from_one(rows) or (len(rows) >= MANY and not is_numeric_dtype(rows.values))
    if rows.values.hasnans or not _is_laid_out(rows) or not (is_named or (is_whole(rows.values) and _is_even(rows))):
        return False
    factors = (other for other in case.table if has_at_most(case.start_of(other), min(MOST_LEVELS, len(rows) // 2)))
    cells = (groups.crossed(case.grouping(other)) for other in factors if rows.lies_within(case.grouping(other)))
    return len(rows) > 2 * MANY or all(len(each) < len(rows) for each in cells)


def differ(case: Case, rows: Grouping) -> bool:
    """Return whether the groups clearly differ in what the model leaves of the outcome."""
    likeness = case.residuals.likeness(rows)
    return likeness.p < 0.001 and likeness.ratio > 2


def _numbered_within(case: Case, repeating: list[str]) -> list[Unit]:
    """Such as the classes 1 to 3 of each school."""
    outer = [name for name in repeating if case.grouping(name).is_contiguous][:3]
    inner = [name for name in repeating if name not in outer and _counts_from_one(case.grouping(name))][:5]
    cells = {(a, b): case.grouping(a).crossed(case.grouping(b)) for a in outer for b in inner}
    found = (_nested(case, names, rows) for names, rows in cells.items() if rows.is_contiguous)
    return [unit for unit in found if unit and unit.rows.sizes.mean() >= 2]


def _crossed(case: Case, name: str, tried: int) -> bool:
    """Whether it is a unit within which the predictor varies. The less it looks like one, the more must show it."""
    rows, residuals = case.grouping(name), case.residuals
    if len(rows) < FEWEST_UNITS or nested_in(case, rows) or not _is_label(rows):
        return False
    groups = [case.grouping(each) for each in case.tested if case.is_grouping(each)]
    cells = rows.crossed(groups[0]) if groups else rows
    is_designed = _is_laid_out(rows) or (cells.is_contiguous and cells.sizes.mean() >= 2)
    is_counted = _counts_from_one(rows)
    if is_designed and groups and len(cells) >= 0.8 * len(rows) * len(groups[0]):
        if cells.sizes.max() == 1:
            return len(rows) > FEWEST_UNITS and residuals.likeness(rows).p < 0.05
        is_in_runs = rows.is_contiguous or cells.is_contiguous
        if is_counted and is_in_runs and cells.sizes.min() > 2 and cells.unevenness < 0.25:
            return True
    if not is_designed and (rows.unevenness > 1 or residuals.trend(rows).p < 0.01):
        return False  # It is a category, with a few large kinds and many small, or else an amount.
    looks_like_one = is_designed or (is_counted and rows.unevenness < 0.6)
    fewest = SEVERAL - 1 if rows.is_contiguous and _is_even(rows) else ENOUGH
    if len(rows) < fewest and not (is_counted and looks_like_one):
        return False
    # The more columns repeat, the likelier they are to be ratings, and the likelier one is to pass by chance.
    level = 0.1 if is_designed else 0.1 / tried**2 if looks_like_one else 0.001 / tried
    level = max(level, 0.01 / tried) if looks_like_one and len(rows) >= MANY else level
    varying = residuals.varying_effect(rows)
    if (
        looks_like_one
        and varying.p < level / 2
        and varying.ratio > HARMFUL
        and (groups or is_designed or len(rows) >= SEVERAL)
    ):
        return True
    # Numbers that start again in each group make each cell a unit.
    could_restart = is_counted and looks_like_one and bool(groups) and tried <= 2 and len(rows) > FEWEST_UNITS
    if could_restart and residuals.likeness(cells).p < 0.02:
        return True
    if is_designed and len(rows) >= MANY and differ(case, rows) and residuals.shared(rows) > 0.1:
        return True
    is_harmful = residuals.inflation(rows) > (HARMFUL if looks_like_one else 2)
    return len(rows) > FEWEST_UNITS + 1 and is_harmful and residuals.likeness(rows).p < level


def _likeliest(unit: Unit) -> tuple[bool, ...]:
    return not unit.is_sure, not _is_laid_out(unit.rows), not is_numbered(unit.rows), is_numeric_dtype(unit.rows.values)


def _adds_nothing(unit: Unit, earlier: Unit) -> bool:
    """It does not if it groups the rows alike, or merely describes the earlier unit, as age does a person."""
    if not earlier.rows.lies_within(unit.rows):
        return False
    return len(unit.rows) == len(earlier.rows) or not (unit.nested and _is_label(unit.rows))


def _agree(case: Case, units: Grouping, cells: Grouping, groups: Grouping) -> bool:
    """Whether a number's outcome in one group goes with its outcome in the others, as one person's would."""
    first = np.unique(cells.codes, return_index=True)[1]
    means = Grouping.of(groups.codes[first]).centred(cells.means(case.residuals.outcome))
    whose = Grouping.of(units.codes[first])
    df = len(units) - 1, len(cells) - len(units) - len(groups) + 1
    within = np.sum(whose.centred(means) ** 2)
    if min(df) < 1 or not within:
        return True
    return bool(special.fdtrc(*df, (means @ means - within) / df[0] / (within / df[1])) < 0.05)
