"""The base class of every statistical method, and bases for the usual designs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from ai_scientist_nb.stats.abilities import ROBUST, Abilities, Design, Option
from ai_scientist_nb.stats.codegen.plots import PlotCode
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm
from ai_scientist_nb.stats.effect_sizes import EffectSize
from ai_scientist_nb.stats.evidence import bayes_factor_t
from ai_scientist_nb.stats.formula import Formula, Term
from ai_scientist_nb.stats.methods.examples import BY_PERSON, MethodExample
from ai_scientist_nb.stats.methods.wording import Verb, Wording
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerAnalysis, PowerDesign, Sensitivity
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Power, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Scale = Literal["ratio", "standard deviations", "share"]
Curve = Literal["line", "logit", "log", "slope", "bins"]
USUAL_POWER_SCALES = {"numbers": "d", "counts": "rate_ratio", "events": "odds_ratio", "categories": "w"}


@dataclass(frozen=True)
class Factors:
    """The shape of a planned test, from its data if it has any (`seen`), and otherwise from the protocol."""

    hypothesis: Hypothesis
    formula: Formula
    seen: Observations | None
    # How many levels each factor has, and which of them vary within a subject.
    levels: dict[str, int]
    within: list[str]
    tested: list[Term]
    is_contrast: bool

    def df(self, *terms: Term) -> int:
        """Return the degrees of freedom of these terms together."""
        return sum(math.prod(self.levels.get(name, 2) - 1 for name in term) for term in terms)

    def cells(self, within: bool) -> int:
        """Return how many cells the factors within subjects make, or else those between them."""
        names = [name for name in self.formula.predictors if (name in self.within) == within]
        return max(1, math.prod(self.levels.get(name, 1) for name in names))

    @property
    def tested_df(self) -> int:
        return 1 if self.is_contrast else self.df(*self.tested)


class Method(Abilities, Wording, PowerAnalysis):
    """A statistical test: what it needs, its fit, its effect, its power, its figure and its words.

    A subclass gives `name`, `title`, `fit` and `example`, and whatever else differs from the defaults.
    """

    # Its place in lists of the tests. Those that give none come last, by name.
    position: float = math.inf

    # How far, relatively, a library's answer may be from its own. It is larger where the fit is found by a search.
    code_tolerance = 1e-6

    # The kind of effect size against which a plan's smallest effect is held, for a test of one comparison.
    scale: Scale = "share"
    # The effect sizes that it reports and that are not among the shared ones.
    effect_sizes: tuple[EffectSize, ...] = ()
    # Whether its estimate is a distance from `mu`, and not on the scale of `mu`.
    estimate_is_centred = False
    # Whether its estimate for a numeric predictor is a coefficient in the outcome's own units.
    estimate_is_coefficient = False

    # The test that must agree with a significant result, if one of the result's `checks` is not met.
    fallback: str | None = None
    # Whether, as a fallback, it allows for unequal variances and mends nothing else.
    mends_variances = False
    # Whether planned robust errors must agree with a significant result even when every check is met.
    robust_must_agree = True
    # Whether its classical errors are worthless once its check fails, so that robust ones then stand in unasked.
    rests_on_dispersion = False
    # Whether a model's plan gets robust errors from the start, since the check misses much.
    is_planned_robust = False

    # Whether `power_scale` is the scale of the effect that it reports.
    power_is_of_effect = False
    # Whether, given data, its power depends on the whole model and not just on the sample's size.
    power_needs_model = False

    # The data by group or against a number, a table of counts, `Result.terms` with their intervals, or `plot`'s.
    figure: Literal["data", "counts", "terms", "own"] = "data"
    # For the data: what marks a group, and what is drawn through a scatter. A "line" is adjusted for other terms.
    centre: Literal["mean", "median", "proportion"] = "mean"
    curve: Curve = "bins"
    # In Markdown: the title of a figure of terms, and the sentences that say what the marks of `plot` are.
    figure_title = "Terms of the model"
    figure_key = ""

    def fit(self, seen: Observations, alpha: float) -> Result:
        """Test the hypothesis on its rows. Raise CannotTest, as `require` does, if these values allow no result."""
        raise NotImplementedError(f"{self.name} needs a `fit`.")

    def example(self) -> MethodExample:
        """Return a hypothesis and data on which the common checks can try it."""
        raise NotImplementedError(f"{self.name} needs an `example`.")

    def python(self, code: PythonCode) -> Lines:
        """Return lines that take `rows`, and define those of `statistic`, `p` and `estimate` that the result has."""
        raise NoForm("its method gives no Python code")

    def r(self, code: RCode) -> Lines:
        """Return the same in R."""
        raise NoForm("its method gives no R code")

    def misfits(self, seen: Observations) -> Iterator[str]:
        """Yield reasons, beyond its declarations, why it does not fit a design. Each follows the method's name."""
        yield from ()

    def effect_scale(self, seen: Observations) -> Scale:
        """Return the kind of effect size that it will report on these rows."""
        return self.scale if seen.is_one_comparison else "share"

    def tests_against_zero(self, hypothesis: Hypothesis) -> bool:
        """Return whether "outcome ~ 1" with no `mu` is tested against zero, and not just estimated."""
        return self.outcome == "numbers"

    def usual_fallback(self, robust: bool) -> str | None:
        """Return the fallback for a plan that names none, given whether it has robust errors already."""
        if ROBUST in self.takes:
            return None if robust else ROBUST
        return self.fallback

    def is_outgrown(self, before: Formula, after: Formula) -> bool:
        """Return whether an alternative's formula calls for a test to be chosen afresh."""
        return self.most_predictors == 1 and len(after.predictors) > 1

    def bayes_factor_at(self, t: float, n: int) -> float | None:
        """Return the Bayes factor of a sample of `n` that gives this t. The default is for two equal groups."""
        return bayes_factor_t(t, n // 2, n - n // 2)

    def t_df(self, n: int) -> int:
        """Return the degrees of freedom of that t."""
        return n - 1 if self.design == "paired" or self.most_predictors == 0 else n - 2

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        """Return the usual design, as this hypothesis changes it."""
        seen = factors.seen
        if seen and "ratio" in self.power_facts and self.on_factors:
            sizes = np.bincount(seen.coded(seen.focus)[0])
            design = replace(design, ratio=sizes.max() / sizes.min())
        if seen and "base_rate" in self.power_facts:
            values = seen.coded(seen.formula.outcome)[0] if self.has_levels else seen.outcome
            design = replace(design, base_rate=float(values.mean()))
        return design

    def sensitivity(self, design: PowerDesign, factors: Factors, found: Power) -> Sensitivity | None:
        """Return power as a function of the effect, for data of size `found.n`. It may add to what `found` assumes."""
        return Sensitivity.of(design, found.n) if found.n and found.n >= design.least else None

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        """Return what draws the outcome afresh on these rows, with this effect on `power_scale`, or with none."""
        return Planting(seen, effect, self.power_scale or USUAL_POWER_SCALES[self.outcome])

    def plot(self, code: PlotCode) -> Lines:
        """Return the Matplotlib code of the panel, where `figure` is "own". It finds `rows` and `axes`."""
        raise NoForm("its method gives no plotting code")

    def draw(self, axes: "Axes", seen: Observations, result: Result, label: Callable[[str], str]) -> None:
        """Draw the panel of a method that has no `plot`. `label` gives a column's name and unit, for an axis."""
        raise NotImplementedError(f'{self.name} has figure = "own", so it needs a `plot`.')

    def action(self, formula: Formula) -> tuple[Verb, str]:
        if self.is_correlation or self.outcome == "categories":
            return "relate", "{outcome} to {term} by {method}{controls}"
        if self.on_factors and len(formula.terms) == 1:
            return "compare", "{outcome} across levels of {term} by {method}"
        return super().action(formula)


class TwoGroupMethod(Method):
    """A comparison of two independent groups, which `seen.groups()` gives in the order of the hypothesis."""

    on_factors = compares_two = True
    most_predictors = 1

    def example(self) -> MethodExample:
        return MethodExample("y ~ group", BY_PERSON, labels="group")


class PairedMethod(Method):
    """A comparison of two measurements of each subject, which `seen.pairs()` gives as two columns."""

    design = "paired"
    on_factors = compares_two = True
    most_predictors = 1

    def example(self) -> MethodExample:
        return MethodExample("y ~ time", BY_PERSON, labels="time")


class SeveralGroupMethod(Method):
    """A comparison of any number of independent groups."""

    on_factors = True
    most_predictors: int | None = 1

    def example(self) -> MethodExample:
        return MethodExample("y ~ condition")

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        coefficients = factors.df(*factors.formula.terms) + 1
        groups = max(2, min(factors.cells(within=False), coefficients))
        return replace(design, groups=groups, tested=factors.tested_df, covariates=max(0, coefficients - groups))


class RepeatedMethod(Method):
    """A comparison of any number of conditions within subjects, which `seen.wide()` gives as an array."""

    design: Design = "within"
    on_factors = True

    def example(self) -> MethodExample:
        return MethodExample("rating ~ condition", BY_PERSON)

    def power_design(self, design: PowerDesign, factors: Factors) -> PowerDesign:
        inside = tuple(name for name in factors.tested[0] if name in factors.within)
        outside = tuple(name for name in factors.tested[0] if name not in inside)
        between_df, within_df = (1, 1) if factors.is_contrast else (factors.df(outside), factors.df(inside))
        groups, levels = factors.cells(within=False), max(2, factors.cells(within=True))
        return replace(design, groups=groups, levels=levels, tested=between_df, within_df=within_df if inside else 0)


class RegressionMethod(Method):
    """A model with any number of predictors, each of which is a factor or has a slope."""

    on_slopes = True
    least_predictors = 0
    takes: tuple[Option, ...] = ("contrast", "against")
    test_subject = "The test of this estimate"

    def tests_against_zero(self, hypothesis: Hypothesis) -> bool:
        return super().tests_against_zero(hypothesis) and not hypothesis.event
