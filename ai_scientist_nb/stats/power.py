"""Power for a design: by formula where there is one, and by simulation otherwise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.power_design import MOST_SUBJECTS, PowerDesign
from ai_scientist_nb.stats.simulated_power import SIMULATIONS, simulated
from ai_scientist_nb.stats.verdicts import RATIOS

CURVE_POINTS = 12


def of_t(shift: float, df: float, alpha: float, tails: int) -> float:
    if df > 1e5:
        return _of_z(shift, alpha, tails)
    critical = special.stdtrit(df, 1 - alpha / tails)
    # SciPy returns NaN far out in the tails, where nothing is left.
    missed, wrong_way = np.nan_to_num(special.nctdtr(df, abs(shift), [critical, -critical]))
    return float(1 - missed + wrong_way * (tails == 2))


def _of_z(shift: float, alpha: float, tails: int, null_sd: float = 1) -> float:
    critical = special.ndtri(1 - alpha / tails) * null_sd
    return float(special.ndtr(abs(shift) - critical) + special.ndtr(-abs(shift) - critical) * (tails == 2))


def _of_f(noncentrality: float, df1: float, df2: float, design: PowerDesign) -> float:
    if df1 == 1:
        return of_t(math.sqrt(noncentrality), df2, design.alpha, design.tails)
    critical = special.fdtri(df1, df2, 1 - design.alpha)
    return float(1 - np.nan_to_num(special.ncfdtr(df1, df2, noncentrality, critical)))


def _one_sample(design: PowerDesign, d: float, n: float) -> float:
    return of_t(d * math.sqrt(n), n - 1, design.alpha, design.tails)


def _two_samples(design: PowerDesign, d: float, n: float) -> float:
    return of_t(d * math.sqrt(n * design.ratio) / (1 + design.ratio), n - 2, design.alpha, design.tails)


def _between(design: PowerDesign, f: float, n: float) -> float:
    return _of_f(f**2 * n, design.tested or design.groups - 1, n - design.groups - design.covariates, design)


def _regression(design: PowerDesign, f: float, n: float) -> float:
    return _of_f(f**2 * n, design.tested or design.predictors, n - design.predictors - 1, design)


def _repeated(design: PowerDesign, f: float, n: float) -> float:
    m, rho, between = design.levels, design.correlation, design.tested or max(1, design.groups - 1)
    within = m - 1 if design.within_df is None else design.within_df
    if not within:
        return _of_f(f**2 * n * m / (1 + (m - 1) * rho), between, n - design.groups, design)
    epsilon = max(design.epsilon, 1 / within)
    df = within * epsilon
    return _of_f(f**2 * n * m * epsilon / (1 - rho), between * df, (n - design.groups) * df, design)


def _correlation(design: PowerDesign, r: float, n: float) -> float:
    n -= design.covariates
    if design.against:
        return _of_z((math.atanh(r) - math.atanh(design.against)) * math.sqrt(n - 3), design.alpha, design.tails)
    # Cohen's approximation: the exact critical r, and Fisher's z with its bias.
    t, z = special.stdtrit(n - 2, 1 - design.alpha / design.tails), abs(math.atanh(r) + r / (2 * (n - 1)))
    beyond = special.ndtr((np.array([z, -z]) - math.asinh(t / math.sqrt(n - 2))) * math.sqrt(n - 3))
    return float(beyond[: design.tails].sum())


def _point_biserial(design: PowerDesign, r: float, n: float) -> float:
    return of_t(r * math.sqrt(n / (1 - r**2)), n - 2, design.alpha, design.tails)


def _two_correlations(design: PowerDesign, r: float, n: float) -> float:
    second = n / (1 + design.ratio)
    se = math.sqrt(1 / (n - second - 3) + 1 / (second - 3))
    return _of_z((math.atanh(r) - math.atanh(design.against)) / se, design.alpha, design.tails)


def _dependent_correlations(design: PowerDesign, r: float, n: float) -> float:
    """Steiger's test of two correlations with one variable in common. Under the null, both are `against`."""

    def sd(a: float, b: float, c: float = design.correlation) -> float:
        if 1 + 2 * a * b * c - a**2 - b**2 - c**2 <= 0:
            raise BadInput("No three variables can have these correlations.")
        shared = c * (1 - a**2 - b**2) - a * b * (1 - a**2 - b**2 - c**2) / 2
        return math.sqrt((2 - 2 * shared / ((1 - a**2) * (1 - b**2))) / (n - 3))

    actual, null = sd(r, design.against), sd(design.against, design.against)
    return _of_z((math.atanh(r) - math.atanh(design.against)) / actual, design.alpha, design.tails, null / actual)


def _chi_square(design: PowerDesign, w: float, n: float) -> float:
    df = design.tested or (design.groups - 1) * (design.levels - 1)
    return float(1 - np.nan_to_num(special.chndtr(special.chdtri(df, design.alpha), df, w**2 * n)))


def _binomial(design: PowerDesign, odds_ratio: float, n: float) -> float:
    """By the normal approximation, with a correction for continuity."""
    null = design.base_rate
    actual = special.expit(special.logit(null) + math.log(odds_ratio))
    critical = special.ndtri(1 - design.alpha / design.tails) * math.sqrt(n * null * (1 - null)) + 0.5
    return float(special.ndtr((n * abs(actual - null) - critical) / math.sqrt(n * actual * (1 - actual) + 1e-12)))


def _mcnemar(design: PowerDesign, odds_ratio: float, n: float) -> float:
    differing = 2 * design.base_rate * (1 - design.base_rate)
    return _binomial(replace(design, base_rate=0.5), odds_ratio, n * differing)


def _mixed(design: PowerDesign, d: float, n: float) -> float:
    """In a balanced design, the model with a random slope is the paired test of the subjects' means."""
    return _one_sample(design, d / math.sqrt((1 - design.correlation) * (0.25 + 2 / design.trials)), n)


FORMULAS: dict[str, Callable[[PowerDesign, float, float], float]] = {
    "one_sample_t": _one_sample,
    "paired_t": _one_sample,
    "student_t": _two_samples,
    "welch_t": _two_samples,
    "anova": _between,
    "welch_anova": _between,
    "ancova": _between,
    "rm_anova": _repeated,
    "mixed_anova": _repeated,
    "linear": _regression,
    "pearson": _correlation,
    "partial_correlation": _correlation,
    "point_biserial": _point_biserial,
    "two_correlations": _two_correlations,
    "dependent_correlations": _dependent_correlations,
    "chi_square": _chi_square,
    "binomial": _binomial,
    "mcnemar": _mcnemar,
    "mixed": _mixed,
}


def power_of(design: PowerDesign, effect: float, n: float) -> float:
    return (simulated if design.test in SIMULATIONS else FORMULAS[design.test])(design, effect, n)


def unrounded_size(design: PowerDesign, effect: float, power: float) -> float:
    low = high = float(design.least)
    while power_of(design, effect, high) < power:
        low, high = high, 2 * high
        if low > MOST_SUBJECTS:
            raise BadInput(f"That effect would need a sample of more than {MOST_SUBJECTS:,}.")
    if low == high:
        return low
    precision = 0.25 if design.test in SIMULATIONS else 1e-9
    return optimize.brentq(lambda n: power_of(design, effect, n) - power, low, high, xtol=precision)


def sample_size(design: PowerDesign, effect: float, power: float) -> int:
    """In all, in equal whole groups."""
    n = design.in_whole_groups(unrounded_size(design, effect, power) - 1e-7)
    while power_of(design, effect, n) < power:  # Simulated power does not rise evenly.
        n = design.in_whole_groups(n + 1 + n // 200)
    return n


def to_recruit(design: PowerDesign, n: int, attrition: float) -> int:
    return design.in_whole_groups(n / (1 - attrition) - 1e-9)


@dataclass(frozen=True)
class Sensitivity:
    """Power as a function of the effect, for a sample whose size is settled."""

    at: Callable[[float], float]
    metric: str
    null: float = 0

    @classmethod
    def of(cls, design: PowerDesign, n: float) -> "Sensitivity":
        return cls(lambda effect: power_of(design, effect, n), design.metric, design.against)

    def _effect(self, distance: float) -> float:
        """The effect at a distance from none, on a scale that has no end."""
        if self.metric == "r":
            return math.tanh(math.atanh(self.null) + distance)
        return math.exp(distance) if self.metric in RATIOS else distance

    def _distance(self, power: float) -> float | None:
        low = high = 0.25
        while self.at(self._effect(high)) < power:
            if (high := 2 * high) > (4 if self.metric == "r" else 32):
                return None
        while self.at(self._effect(low)) >= power and low > 1e-6:
            high, low = low, low / 4
        if self.at(self._effect(low)) >= power:
            return None
        return optimize.brentq(lambda distance: self.at(self._effect(distance)) - power, low, high, rtol=1e-4)

    def solve(self, power: float) -> tuple[float | None, list[tuple[float, float]]]:
        """The smallest detectable effect, if any is, and the curve around it."""
        if (distance := self._distance(power)) is None:
            return None, []
        effects = map(self._effect, np.linspace(0.1, 1.6, CURVE_POINTS) * distance)
        return self._effect(distance), [(effect, self.at(effect)) for effect in effects]


def curve(design: PowerDesign, effect: float, n: int) -> list[tuple[float, float]]:
    sizes = {design.in_whole_groups(max(design.least, size)) for size in np.linspace(0.1, 2, CURVE_POINTS) * n}
    return [(size, power_of(design, effect, size)) for size in sorted({*sizes, n})]
