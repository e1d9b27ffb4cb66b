"""`scientist power`."""

import json
import math
from typing import Any

import click

from ai_scientist_nb.cli.terminal import print_table, traceback_flag
from ai_scientist_nb.errors import BadInput, suggestion

SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
CORRELATION = click.FloatRange(-1, 1, min_open=True, max_open=True)
COUNT = click.IntRange(1, 1000)


@click.command()
@click.argument("test")
@click.option("--effect", type=float, help="Cohen's d, f, r or w, or an odds or rate ratio, as fits the test.")
@click.option("--power", "wanted", type=SHARE, help="The power wanted.")
@click.option("--n", type=click.IntRange(2, 10**8), help="The total sample, to find the power or the smallest effect.")
@click.option(
    "--alpha", type=click.FloatRange(1e-12, 0.5), default=0.05, show_default=True, help="The level of the test."
)
@click.option("--tails", type=click.IntRange(1, 2), default=2, show_default=True, help="One tail or two.")
@click.option("--groups", type=COUNT, help="Groups of different subjects.")
@click.option("--levels", type=click.IntRange(2, 100), help="Repeated measures, or the columns of a table of counts.")
@click.option("--correlation", type=CORRELATION, help="Between repeated measures.  [default: 0.5]")
@click.option("--epsilon", type=click.FloatRange(0, 1, min_open=True), help="The correction for sphericity.")
@click.option("--term", type=click.Choice(["interaction", "within", "between"]), help="Of a mixed ANOVA.")
@click.option("--predictors", type=COUNT, help="In a regression.")
@click.option("--tested", type=COUNT, help="How many predictors, or degrees of freedom, are under test.")
@click.option("--covariates", type=COUNT, help="In an ANCOVA or a partial correlation.  [default: 1]")
@click.option("--against", type=CORRELATION, help="The correlation with which the effect is compared.")
@click.option("--ratio", type=click.FloatRange(0.01, 100), help="The first group's size over the second's.")
@click.option("--base-rate", type=click.FloatRange(1e-6, 1e6), help="The second group's proportion or mean count.")
@click.option("--trials", type=COUNT, help="For each subject and condition, in a mixed model.  [default: 10]")
@click.option("--attrition", type=click.FloatRange(0, 0.99), default=0, help="The share expected to be lost.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@traceback_flag
def power(
    test: str, effect: float | None, wanted: float | None, n: int | None, attrition: float, as_json: bool, **facts: Any
) -> None:
    """Find a sample size. Given any two of --effect, --power and --n, it finds the third."""
    from ai_scientist_nb.stats import power as analysis

    if any(isinstance(value, float) and math.isnan(value) for value in (effect, wanted, attrition, *facts.values())):
        raise BadInput("One of the values is not a number.")
    design = _design(test, {name: value for name, value in facts.items() if value is not None})
    if [effect, wanted, n].count(None) != 1:
        raise BadInput("Give two of --effect, --power and --n, such as --effect 0.5 --power 0.8.")
    if wanted is not None and wanted <= design.alpha:
        raise BadInput("--power must be above --alpha, which is the power against no effect at all.")
    if n is not None and n < design.least:
        raise BadInput(f"This design needs an --n of at least {design.least}.")
    if effect is None and (effect := analysis.Sensitivity.of(design, n or 0).solve(wanted or 0)[0]) is None:
        raise BadInput(f"With an --n of {n}, no effect gives that power.")
    design.check(effect)
    n = n or analysis.sample_size(design, effect, wanted or 0)
    answer = {
        "n": n,
        "per_group": n // design.groups if design.groups > 1 and design.ratio == 1 and not n % design.groups else None,
        "recruit": analysis.to_recruit(design, n, attrition) if attrition else n,
        "power": design.power(effect, n),
        "effect": effect,
        "effect_name": design.metric,
        "test": test,
        "alpha": design.alpha,
        "tails": design.tails,
        "simulated": design.analysis.is_simulated,
        "assumptions": design.assumptions(),
        "curve": [{"n": size, "power": value} for size, value in analysis.curve(design, effect, n)],
    }
    if as_json:
        click.echo(json.dumps(answer, indent=2))
    else:
        _show(answer)


def _design(test: str, facts: dict[str, Any]) -> Any:
    from ai_scientist_nb.stats.power import PowerDesign
    from ai_scientist_nb.stats.power_design import power_analyses

    if not (analysis := power_analyses().get(test)):
        raise BadInput(f'There is no power analysis for "{test}"; {suggestion(test, power_analyses())}')
    takes = analysis.power_facts
    usual = {"groups": analysis.usual_groups, "covariates": int("covariates" in takes), "levels": 2}
    for name in sorted(facts.keys() - {"alpha", "tails", *takes}):
        if facts[name] != usual.get(name):
            flags = ", ".join(f"--{each.replace('_', '-')}" for each in takes) or "no other facts"
            raise BadInput(f"--{name.replace('_', '-')} does not apply to {test}, which takes {flags}.")
    if (term := facts.pop("term", None)) in ("within", "between"):
        facts |= {"tested": 1} if term == "within" else {"within_df": 0}
    design = PowerDesign(analysis, **(usual | facts))
    analysis.check_power_design(design)
    df = analysis.power_df(design)
    for wrong, problem in (
        ("groups" in takes and design.groups < 2, f"{test} needs at least two --groups."),
        (design.metric == "odds_ratio" and design.base_rate >= 1, "--base-rate is a proportion, below 1."),
        ("trials" in takes and design.correlation < 0, "--correlation cannot be negative in a mixed model."),
        (design.correlation * (design.levels - 1) <= -1, "So many measures cannot share that --correlation."),
        (not term and (design.tested or 0) > df, f"--tested cannot be more than {df} in this design."),
        (design.tails == 1 and (design.tested or df) > 1, "This test has no one-tailed form."),
    ):
        if wrong:
            raise BadInput(problem)
    return design


def _show(answer: dict[str, Any]) -> None:
    each = f" ({answer['per_group']:,} in each group)" if answer["per_group"] else ""
    kind = "a simulated power" if answer["simulated"] else "power"
    click.echo(
        f"A sample of {answer['n']:,}{each} has {kind} of {answer['power']:.3f} "
        f"for {answer['effect_name'].replace('_', ' ')} = {answer['effect']:.4g} at alpha = {answer['alpha']:g}."
    )
    if answer["recruit"] != answer["n"]:
        click.echo(f"To allow for attrition, recruit {answer['recruit']:,}.")
    if answer["assumptions"]:
        click.echo(f"This assumes {'; '.join(answer['assumptions'])}.")
    click.echo()
    rows = [(f"{point['n']:,}", f"{point['power']:.3f}", "#" * round(30 * point["power"])) for point in answer["curve"]]
    print_table(("n", "power", ""), rows)
