"""The two directions that a hypothesis could predict, each as the plan writes it and as a sentence."""

from ai_scientist_nb.data.names import label_and_unit
from ai_scientist_nb.stats import kinds
from ai_scientist_nb.stats.observations import Observations


def directions_for(seen: Observations) -> dict[str, str]:
    """There are none for a test that has no sign."""
    formula, term = seen.formula, seen.term or ()
    is_signed = not any(seen.is_factor(name) and len(seen.levels(name)) > 2 for name in term)
    if not is_signed or (formula.terms and not term) or (seen.test in kinds.COUNTS and not seen.event):
        return {}
    measure = label_and_unit(formula.outcome)[0]
    measure = f"the chance that {measure} is “{seen.event}”" if seen.event else measure
    if seen.contrast:
        pairs = (seen.contrast, seen.contrast[::-1])
        measure = "the value" if formula.baseline else measure
        found = {f"{high} > {low}": f"{measure} is higher for {high} than for {low}" for high, low in pairs}
    else:
        found = {way: _sentence(seen, measure, way == "positive") for way in ("positive", "negative")}
    return {way: f"{words[0].upper()}{words[1:]}." for way, words in found.items()}


def _sentence(seen: Observations, measure: str, is_positive: bool) -> str:
    if not seen.term:
        return f"{measure} is {'above' if is_positive else 'below'} {seen.hypothesis.mu or 0:g}"
    first, *others = seen.term
    if not others:
        return f"{measure} {'rises' if is_positive else 'falls'} with {label_and_unit(first)[0]}"
    return interaction_in_words(measure, {name: _levels(seen, name) for name in seen.term}, is_positive)


def _levels(seen: Observations, name: str) -> list[str]:
    return seen.coded(name)[1] if seen.is_factor(name) else []


def interaction_in_words(measure: str, levels: dict[str, list[str]], is_positive: bool) -> str:
    """`levels` are the two of each factor, in sorted order. A number has none."""
    (first, own), *others = levels.items()
    effect = f"the difference in {measure}, {own[1]} minus {own[0]}," if own else f"the slope of {measure} on {first}"
    places = [f"for {two[1]} than for {two[0]}" if two else f"at higher values of {name}" for name, two in others]
    more = f", and more so {', and more so '.join(places[1:])}" * bool(places[1:])
    return f"{effect} is more {'positive' if is_positive else 'negative'} {places[0]}{more}"
