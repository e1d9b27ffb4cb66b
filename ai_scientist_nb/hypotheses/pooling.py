"""Find the hypotheses that several experiments tested alike, and write the cell that pools each set of them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ai_scientist_nb.data.masking import placeholder_of
from ai_scientist_nb.documents.markdown import capitalised, listed
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.hypotheses.report.sequence import POOLED
from ai_scientist_nb.stats.methods.registry import effect_size
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.study.experiments import title
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Interval, Result

# For each family of effect size that has a sign: to the scale on which it is pooled, back, and that scale's name.
SCALES = {
    "difference": ("np.positive", "np.positive", ""),
    "ratio": ("np.log", "np.exp", ", on the log scale"),
    "correlation": ("np.arctanh", "np.tanh", ", on Fisher’s scale"),
}
# With the formula and the term, these say what is estimated.
ESTIMAND = {"where", "contrast", "against", "mu", "levels", "mediator", "curve", "parameter", "scale"}
CELL = """\
effects = tables[{table!r}].query("pooled == {number}").set_index("experiment")
forth, back = {forth}, {back}
errors = (forth(effects["high"]) - forth(effects["low"])) / (2 * stats.norm.ppf(0.975))
found = meta_analysis(forth(effects["estimate"]), errors)
rows = effects[["n", "estimate", "low", "high"]].copy()
rows.loc["Common effect"] = [effects["n"].sum(), *back([found.common, *found.common_ci])]
rows.loc["Random effects"] = [effects["n"].sum(), *back([found.random, *found.random_ci])]

label, caption = {label!r}, {caption!r}
for name, model in (("{name}", "Common effect"), ("{name}_random", "Random effects")):
    _, size, *ci = rows.loc[model]
    record.estimate(name, size, ci=ci, scale={scale!r}, label=f"{{label}}, pooled ({{model.lower()}})")
decimals = {decimals}
shown = rows.apply(lambda row: with_ci(row["estimate"], (row["low"], row["high"]), decimals), axis=1)
table = pd.DataFrame({{"n": rows["n"].map("{{:,.0f}}".format), "Estimate [95% CI]": shown}}).rename_axis("Source")
spread = f"I² = {{found.i2:.0%}}, τ² = {{found.tau2:.2g}}, Q = {{found.q:.2f}}, p = {{p_text(found.p)}}"
table.loc["Heterogeneity"] = ["", spread.replace("= <", "<").replace("= >", ">")]
record.table("{name}_table", table, caption=caption)

figure, axes = plt.subplots(figsize=(4.2, 0.8 + 0.25 * len(rows)))
for place, (_, size, low, high) in enumerate(rows.to_numpy()):
    is_pooled = place >= len(effects)
    axes.plot([low, high], [place, place], color="black" if is_pooled else "C0")
    axes.plot(size, place, "D" if is_pooled else "s", color="black" if is_pooled else "C0", ms=4)
axes.axvline(back(0), color="0.4", linestyle="--", linewidth=0.8, zorder=0)
axes.set(yticks=range(len(rows)), yticklabels=rows.index, ylim=(len(rows) - 0.5, -0.5), xlabel={axis!r}{log})
record.figure("{name}_forest", figure, caption=f"{{label}}, in each experiment and pooled, with 95% intervals")"""


@dataclass(frozen=True)
class _Estimate:
    """One experiment's effect, of the first of the two levels that are `compared` against the second."""

    hypothesis: Hypothesis
    experiment: str
    n: int
    measure: str
    family: str
    values: tuple[float, float, float]
    compared: tuple[str, ...]

    def towards(self, compared: tuple[str, ...]) -> tuple[float, ...]:
        """Return the estimate and its limits, turned round if a later hypothesis named the levels the other way."""
        size, low, high = self.values
        if compared == self.compared:
            return self.values
        return tuple(1 / each if self.family == "ratio" else -each for each in (size, high, low))


def pooling(
    evidence: Evidence, tables: Mapping[str, pd.DataFrame]
) -> tuple[dict[str, pd.DataFrame], list[tuple[str, str]]]:
    """Return the table of the estimates that can be pooled, by a name that is free, and the cells that pool them."""
    table, rows, cells = "effects", [], []
    while table in tables:
        table += "_"
    for number, alike in enumerate(_sets(evidence, tables), 1):
        rows += [(number, each.experiment, each.n, *each.towards(alike[0].compared)) for each in alike]
        cells.append(_cell(evidence, alike, table, number))
    frame = pd.DataFrame(rows, columns=["pooled", "experiment", "n", "estimate", "low", "high"])
    return {table: frame} if rows else {}, cells


def _sets(evidence: Evidence, tables: Mapping[str, pd.DataFrame]) -> Iterator[list[_Estimate]]:
    """Estimates of one thing, whatever their verdicts, with one from each experiment and from each table."""
    owned = [
        (title(part.number) if evidence.lock.follow_ups else h.experiment, evidence.plan.by_id()[h.id])
        for part in evidence.experiments
        for h in part.plan.hypothesis
    ]
    if len({experiment for experiment, _ in owned if experiment}) < 2:
        return
    sets: dict[str, list[_Estimate]] = {}
    for experiment, hypothesis in owned:
        result = evidence.results.get(hypothesis.id)
        if not (experiment and result and result.n) or hypothesis.is_custom or not (size := _size(result)):
            continue
        seen = observe(hypothesis, tables[str(hypothesis.table)], brief=True)
        compared = tuple(placeholder_of(seen.focus, each) if seen.term else each for each in seen.contrast or ())
        found = _Estimate(hypothesis, experiment, result.n, *size, compared)
        terms = [seen.formula.outcome, seen.formula.baseline, sorted(map(sorted, seen.formula.terms)), seen.term]
        key = [
            terms,
            sorted(found.compared),
            found.measure,
            result.estimate_of,
            hypothesis.model_dump(include=ESTIMAND),
        ]
        alike = sets.setdefault(json.dumps(key, sort_keys=True), [])
        if all(each.experiment != experiment and each.hypothesis.table != hypothesis.table for each in alike):
            alike.append(found)
    yield from (alike for alike in sets.values() if len(alike) > 1)


def _size(result: Result) -> tuple[str, str, tuple[float, float, float]] | None:
    """The effect size if it has a sign, or else the estimate of a test that has no other."""
    value: float
    ci: Interval
    if result.effect and (kind := effect_size(result.effect.name)).family in SCALES:
        measure, family, value, ci = (
            kind.name,
            kind.family,
            result.effect.value,
            result.effect.ci,
        )
    elif result.estimate is not None and result.ci and result.se and not result.estimate_of:
        measure, family, value, ci = (
            result.test,
            "difference",
            result.estimate,
            result.ci,
        )
    else:
        return None
    low, high = {"ratio": (0, np.inf), "correlation": (-1, 1)}.get(family, (-np.inf, np.inf))
    return (measure, family, (value, *ci)) if low < ci[0] < ci[1] < high else None


def _cell(evidence: Evidence, alike: list[_Estimate], table: str, number: int) -> tuple[str, str]:
    first, names = alike[0], listed([each.hypothesis.id for each in alike])
    forth, back, scale = SCALES[first.family]
    is_raw = first.measure == evidence.results[first.hypothesis.id].test
    words = {"difference": "standardised mean difference", "correlation": "correlation"}
    axis = "estimate" if is_raw else words.get(first.family, first.measure.replace("_", " "))
    label = f"The {axis} for {names}" + (f" ({' against '.join(first.compared)})" if first.compared else "")
    caption = (
        f"{label}, pooled by inverse variance{scale}; the random effects are DerSimonian and Laird’s, with Knapp and "
        "Hartung’s interval"
    )
    is_ratio = first.family == "ratio"
    named = {"name": f"{POOLED}{number}", "label": label, "caption": caption, "axis": capitalised(axis)}
    looks = {"scale": "ratio" if is_ratio else "difference", "log": ', xscale="log"' if is_ratio else ""}
    why = f"Pool {names}, which ask the same of different samples, by a meta-analysis that takes these as independent."
    return why, CELL.format(
        table=table, number=number, decimals=None if is_raw else 2, forth=forth, back=back, **named, **looks
    )
