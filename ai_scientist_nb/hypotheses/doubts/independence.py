"""Doubts that the rows are independent: they may share a unit, or follow each other in time."""

import re

from ai_scientist_nb.data.times import ROW_ORDER
from ai_scientist_nb.hypotheses.doubts.case import Case, Doubt, confirmed
from ai_scientist_nb.hypotheses.doubts.series import several_series, time_in
from ai_scientist_nb.hypotheses.doubts.units import (
    FEWEST_UNITS,
    Unit,
    is_numbered,
    reused_across,
    units_beside,
    units_in,
)
from ai_scientist_nb.hypotheses.doubts.weights import frequencies
from ai_scientist_nb.stats.choice import with_random_effects
from ai_scientist_nb.stats.dependence import Grouping
from ai_scientist_nb.stats.formula import quoted, term_text
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.observations import columns_behind, observe, subject_of
from ai_scientist_nb.study.questions import Option

MOST_UNITS = 4
# The level at which Matuschek et al. (2017) found that keeping a random slope holds the error rate.
SLOPE_LEVEL = 0.2


def unstated_dependence(case: Case) -> Doubt | None:
    """Ask how the rows belong together, where the hypothesis says nothing of that."""
    hypothesis = case.hypothesis
    said = {hypothesis.subject, hypothesis.cluster, hypothesis.time} - {None, "none"}
    if case.formula.random or said or hypothesis.survey:
        return None
    units = [] if "none" in (hypothesis.subject, hypothesis.cluster) else _possible_units(case)
    is_plain = bool(units) and (units[0].is_sure or bool(units[0].nested))
    may_be_series = not (hypothesis.time or is_plain or hypothesis.named("weights"))
    if may_be_series and (several := several_series(case.sample)):
        return _of_several_series(case, *several)
    time = time_in(case.sample) if may_be_series else None
    if not (units or time) or (time == ROW_ORDER and hypothesis.subject == "none"):
        return None
    options = [option for unit in units for option in _as_unit(case, unit)]
    evidence = [_repeating(unit) for unit in units]
    if len(units) > 1 and not any(a.rows.lies_within(b.rows) for a, b in (units[:2], units[1::-1])):
        options.append(_as_crossed(case, *units[:2]))
    if time:
        order = "the file" if time == ROW_ORDER else time
        evidence.append(f"In the order of {order}, each row's {case.formula.outcome} is like that of the row before.")
        stated = confirmed(f"the rows are a series in time, in the order of {order}")
        options.append(
            Option(text=f"They are a series in time, in the order of {order}.", setting={"time": time}, stated=stated)
        )
    if time and not units:
        stop = "Add a column that names each row's unit, and run again."
        options.append(Option(text="Neighbouring rows come from one unit, which no column names.", stop=stop))
    apart = {"subject": "none"} if units else {}
    apart |= {"time": "none"} if time else {}
    stated = confirmed("each row is an independent observation")
    options.append(Option(text="Each row is a separate, independent case.", setting=apart, stated=stated))
    return Doubt(" ".join(evidence), "How do the rows belong together?", options, _safe(case, units))


def _possible_units(case: Case) -> list[Unit]:
    """A table of counts repeats every column by its layout, so one that crosses the predictor is no sign of a unit."""
    units = units_in(case)
    if units and case.hypothesis.named("weights") and frequencies(case.changed({"weights": None})):
        units = [unit for unit in units if unit.nested or unit.is_sure]
    return units[:MOST_UNITS]


def _of_several_series(case: Case, group: str, time: str) -> Doubt:
    fact = f"the rows are a series in {time} for each {group}"
    series = Option(text=f"They are a series in time for each {group}, which is the unit.", stated=confirmed(fact))
    if group in case.formula.columns or len(case.grouping(group)) < FEWEST_UNITS:
        series.stop = (
            f"So few series are too few units to compare. Set them side by side, with one row for each {time}, and "
            f'test one series or their difference with time = "{time}".'
        )
    else:
        series.setting = {"subject": group}
    stated = confirmed("each row is an independent observation")
    apart = Option(text="Each row is a separate case.", setting={"subject": "none", "time": "none"}, stated=stated)
    evidence = f"Within each {group}, in the order of {time}, each row's {case.formula.outcome} is like the one before."
    return Doubt(evidence, "How do the rows belong together?", [series, apart], about=group)


def _repeating(unit: Unit) -> str:
    sizes = unit.rows.sizes
    each = f"{sizes.min():,} to {sizes.max():,}" if sizes.max() > sizes.min() else f"{sizes.min():,}"
    verb = "has" if len(unit.columns) == 1 else "together have"
    one = f", and each has a single value of {unit.nested}" if unit.nested else ""
    return f"{unit.words} {verb} {len(unit.rows):,} values, in {each} rows each{one}."


def _confirming(fact: str, setting: dict[str, str]) -> Option:
    return Option(text=f"{fact[0].upper()}{fact[1:]}.", setting=setting, stated=confirmed(fact))


def _as_unit(case: Case, unit: Unit) -> list[Option]:
    same = _confirming(f"rows with the same {unit.words} come from one unit", {"subject": unit.setting})
    if unit.nested or len(unit.columns) > 1:
        return [same]
    name = unit.columns[0]
    if unit.is_sure:
        group = reused_across(case, name)
    else:
        group = next(filter(case.is_grouping, case.tested), None) if is_numbered(unit.rows) else None
    return [same, _as_reused(name, group, {"subject": term_text((group, name))})] if group else [same]


def _as_reused(name: str, group: str, setting: dict[str, str]) -> Option:
    fact = f"the numbering of {name} starts again in each {group}, so the same {name} in two of them is two units"
    return _confirming(fact, setting)


def _as_crossed(case: Case, first: Unit, second: Unit) -> Option:
    formula = str(case.hypothesis.formula)
    for unit in (first, second):
        seen = observe(case.rows.hypothesis.model_copy(update={"subject": unit.setting}), case.table)
        formula += with_random_effects(seen).removeprefix(str(case.hypothesis.formula))
    fact = f"both {first.words} and {second.words} are units that rows share"
    return _confirming(fact, {"formula": formula})


def _safe(case: Case, units: list[Unit]) -> Option | None:
    """A test of the units is valid whether or not their rows are alike."""
    if not units or not units[0].is_sure or any(unit.nested for unit in units[1:]) or _as_unit(case, units[0])[1:]:
        return None
    stated = f"Several rows share each value of {units[0].words}, so we took that as the unit of analysis."
    return Option(text="", setting={"subject": units[0].setting}, stated=stated)


def reused_numbers(case: Case) -> Doubt | None:
    """Ask whether the numbers of the plan's subjects were given out again in each group."""
    hypothesis, subject = case.hypothesis, subject_of(case.hypothesis, case.formula)
    if subject not in case.table or "same subjects" in hypothesis.assume:
        return None
    if method_of(hypothesis.test).is_within:  # Such a test says that they are the same.
        return None
    name = str(subject)
    if not (group := reused_across(case, name)) or (case.plan and group in case.plan.protocol.within):
        return None
    both = f"{quoted(group)}:{quoted(name)}"
    apart = {"subject": term_text((group, name))} if hypothesis.subject else {}
    if case.formula.random:
        apart["formula"] = re.sub(rf"\|\s*`?{re.escape(name)}`?\s*\)", lambda _: f"| {both})", str(hypothesis.formula))
    fact = f"the same {name} under different values of {group} is one unit"
    return Doubt(
        f"The same run of {name} numbers occurs under each value of {group}, and nothing else ties them together.",
        f"Is a {name} under one value of {group} the same unit as that {name} under another?",
        [
            Option(
                text="Yes, each was measured under several.",
                setting={"assume": ["same subjects"]},
                stated=confirmed(fact),
            ),
            _as_reused(name, group, apart),
        ],
    )


def further_unit(case: Case) -> Doubt | None:
    """Ask about a unit beside the plan's subjects, such as schools that were assigned or words that all saw."""
    hypothesis, subject = case.hypothesis, subject_of(case.hypothesis, case.formula)
    if subject is None or hypothesis.cluster or hypothesis.survey:
        return None
    own = _grouping(case, tuple(columns_behind(subject, case.table)))
    found = units_beside(case, [own, *(_grouping(case, part.group) for part in case.formula.random)])[:MOST_UNITS]
    if not found:
        return None
    options = []
    for unit in found:
        if case.formula.random:
            setting = {"formula": f"{hypothesis.formula} + (1 | {quoted(unit.setting)})"}
        elif own.lies_within(unit.rows):
            setting = {"subject": unit.setting}
        else:
            setting = _as_crossed(case, Unit(tuple(columns_behind(subject, case.table)), own), unit).setting
        stated = confirmed(f"rows with the same {unit.words} share a unit, as do those with the same {subject}")
        options.append(Option(text=f"Yes, {unit.words} is a unit too.", setting=setting, stated=stated))
    stated = confirmed(f"rows share no unit but their {subject}")
    options.append(Option(text=f"No, {subject} is the only one.", setting={"cluster": "none"}, stated=stated))
    text = "Were those sampled or assigned as wholes, as schools or test items are?"
    return Doubt(" ".join(map(_repeating, found)), text, options)


def missing_slope(case: Case) -> Doubt | None:
    """Ask for a random slope, where a mixed model takes an effect to be the same in every unit."""
    formula, term = case.formula, case.rows.term
    if not term or "same slopes" in case.hypothesis.assume:
        return None
    for group in dict.fromkeys(part.group for part in formula.random):
        units = _grouping(case, group)
        varying = [name for name in term if not units.lies_within(case.grouping(name))]
        slopes = [set(slope) for part in formula.random if part.group == group for slope in part.slopes]
        if not varying or set(varying) in slopes or case.residuals.varying_effect(units).p >= SLOPE_LEVEL:
            continue
        effect, unit = " × ".join(varying), " and ".join(group)
        added = f"(0 + {':'.join(map(quoted, varying))} | {':'.join(map(quoted, group))})"
        return Doubt(
            f"{effect} varies within each {unit}, and the model has no random slope for it. If its effect is not the "
            "same in all of them, the test finds effects that are not there.",
            f"Should the model let the effect of {effect} differ by {unit}?",
            [
                Option(text="Yes, add the slope.", setting={"formula": _with_slope(case, group, varying, added)}),
                Option(
                    text="No, take it to be the same in all.",
                    setting={"assume": ["same slopes"]},
                    stated=f"The authors chose to take the effect of {effect} as the same for every {unit}.",
                ),
            ],
        )
    return None


def _with_slope(case: Case, group: tuple[str, ...], varying: list[str], apart: str) -> str:
    """Beside the group's intercept where that stands alone, and otherwise as a part of its own."""
    formula, unit = str(case.hypothesis.formula), ":".join(map(quoted, group))
    slope = f"({' * '.join(map(quoted, varying))} | {unit})"
    changed, found = re.subn(rf"\(\s*1\s*\|\s*{re.escape(unit)}\s*\)", lambda _: slope, formula)
    return changed if found else f"{formula} + {apart}"


def _grouping(case: Case, columns: tuple[str, ...]) -> Grouping:
    first, *others = map(case.grouping, columns)
    for other in others:
        first = first.crossed(other)
    return first
