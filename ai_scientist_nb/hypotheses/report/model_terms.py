"""What the coefficients in a model's table say, in the paper's labels and on the scale that was modelled."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from ai_scientist_nb.hypotheses.report.conclusions import measure_of
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.terms import term_of
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Finding, Result
from ai_scientist_nb.writeup.drafting.context import compact

# How a model's table spells its own lines, which are no column's.
TRENDS = {"Trend over time": "over time", "Change in trend": "over time after the change, relative to its trend before"}


@dataclass(frozen=True)
class ModelTerm:
    """One predictor, and the clauses that say that it mattered, upward and downward.

    `lines` are its coefficients, by their levels if it is a factor, each of which is compared with the `reference`.
    """

    column: str
    lines: dict[str, Finding]
    effect: str
    up: str = ""
    down: str = ""
    reference: str = ""

    def close_pairs(self) -> Iterator[tuple[str, str]]:
        """Yield the levels, other than the reference, that lie within a standard error of each other."""
        for (first, one), (second, other) in combinations(self.lines.items(), 2):
            if abs((one.estimate or 0) - (other.estimate or 0)) < max(one.se or 0, other.se or 0):
                yield first, second


def model_terms(evidence: Evidence, hypothesis: Hypothesis, formula: Formula, result: Result) -> Iterator[ModelTerm]:
    """Yield each term of the table, but for one that only repeats the hypothesis's own result."""
    lines = [line for line in result.terms or [] if line.name != "Intercept"]
    if hypothesis.curve:
        for line in lines:
            what = f"the parameter {line.name} of the curve of {evidence.name(formula.outcome)}"
            yield ModelTerm(
                "", {"": line}, *(f"{what} {how} zero" for how in ("differed from", "was above", "was below"))
            )
        return
    if hypothesis.mediator:
        yield from _paths(evidence, hypothesis.mediator, formula, term_of(hypothesis), lines)
        return
    is_interrupted = any(line.name == "Change in trend" for line in lines)
    measure = compact(measure_of(evidence, hypothesis, formula, result))
    measure = evidence.name(formula.outcome) if is_interrupted else measure
    found: dict[tuple[str, str], dict[str, Finding]] = {}
    for line in lines:
        value, name = _outcomes_value(str(line.name), formula)
        column, _, level = (name, "", "") if " × " in name else name.partition(" = ")
        found.setdefault((value, column), {})[level] = line
    for (value, column), own in found.items():
        if (column,) == term_of(hypothesis) and len(own) == 1 and not (value or is_interrupted):
            continue
        odds = f"the chance of {evidence.name(formula.outcome)} being “{value}”, relative to its first value,"
        yield _term(evidence, formula, odds if value else measure, column, own)


def _outcomes_value(name: str, formula: Formula) -> tuple[str, str]:
    """A multinomial model has a line for each value of the outcome and each term, named "value: term"."""
    starts = [name.find(f": {column}") for column in formula.predictors]
    if any(name.startswith((f"{each} = ", f"{each} × ")) or name == each for each in formula.predictors):
        return "", name
    start = min((each for each in starts if each >= 0), default=-1)
    return (name[:start], name[start + 2 :]) if start >= 0 else ("", name)


def _term(evidence: Evidence, formula: Formula, measure: str, column: str, lines: dict[str, Finding]) -> ModelTerm:
    parts = [part.partition(" = ") for part in column.split(" × ")]
    first, *rest = (f"{evidence.name(name)} {level}".strip() for name, _, level in parts)
    if rest:
        measure, first = f"the slope of {measure} on {first}", " × ".join(rest)
    if any(line.symbol not in ("t", "z") or line.estimate is None for line in lines.values()):
        return ModelTerm(column, lines, f"{measure} depended on {first}")
    crossed = [name for term in formula.terms if column in term for name in term if name != column]
    held = (
        f", with {' and '.join(map(evidence.name, dict.fromkeys(crossed)))} at zero or at the first level"
        if crossed
        else ""
    )
    how = TRENDS.get(column, f"with {first}")
    if "" in lines:
        up, down = (f"{measure} {verb} {how}{held}" for verb in ("rose", "fell"))
        return ModelTerm(column, lines, f"{measure} changed {how}{held}", up, down)
    reference, effect = _reference(evidence, column, set(lines)), f"{measure} differed by {first}{held}"
    if len(lines) > 1:
        return ModelTerm(column, lines, f"{effect}, where a>b means that it was higher in a", reference=reference)
    up, down = (
        f"{measure} was {side} for {first} {''.join(lines)} than {reference}{held}" for side in ("higher", "lower")
    )
    return ModelTerm(column, lines, effect, up, down, reference)


def _reference(evidence: Evidence, column: str, listed: set[str]) -> str:
    """The one level that has no line, if the plan or the codebook tells which that is."""
    coded = [list(each.codes.values()) for each in evidence.plan.variable if each.name == column and each.codes]
    read = [each.levels for table in evidence.codebook.tables for each in table.columns if each.name == column]
    for levels in ({str(level) for level in each or []} for each in (*coded, *read)):
        if listed < levels and len(levels - listed) == 1:
            return (levels - listed).pop()
    return "the reference level"


def _paths(
    evidence: Evidence, mediator: str, formula: Formula, tested: tuple[str, ...], lines: list[Finding]
) -> Iterator[ModelTerm]:
    """The four paths. Those from two groups get no direction, since a result does not say which came first."""
    cause = next(name for name in (*tested, *formula.predictors) if name != mediator)
    columns = [each for table in evidence.codebook.tables for each in table.columns if each.name == cause]
    is_amount = any(each.kind == "number" and each.distinct > 2 for each in columns)
    x, m, y = map(evidence.name, (cause, mediator, formula.outcome))
    paths = [
        (m, cause, x),
        (y, mediator, f"{m}, given {x}"),
        (y, cause, f"{x} in total"),
        (y, cause, f"{x}, given {m}"),
    ]
    for line, (measure, column, words) in zip(lines, paths, strict=False):
        ways = [f"{measure} {verb} with {words}" for verb in ("rose", "fell") if is_amount or column == mediator]
        yield ModelTerm(column, {"": line}, f"{measure} depended on {words}", *ways)
