"""Power analysis: what it needs to know of a design, and the sample size or effect that gives a wanted power."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES

MOST_SUBJECTS = 100_000_000
CURVE_POINTS = 12
# A larger sample is stood in for by one of this size with a larger effect, as power depends on n times its square.
MOST_DRAWN = 240


class PowerAnalysis:
    """The power of one test. A subclass gives either `power`, a formula, or `simulate`."""

    name: str
    # One of POWER_SCALES. A method that has none has no power analysis.
    power_scale = ""
    # The fields of `PowerDesign` that it uses, which are also the options that `scientist power` takes for it.
    power_facts: tuple[str, ...] = ()
    # Words that follow "This assumes".
    power_assumes: tuple[str, ...] = ()
    # Whether `simulate` draws totals, which takes no longer for a large sample.
    simulates_totals = False

    @property
    def is_simulated(self) -> bool:
        return type(self).simulate is not PowerAnalysis.simulate

    def simulate(self, design: "PowerDesign", effect: float, n: int, random: np.random.Generator) -> np.ndarray:
        """Return the p-value of each of many samples of `n` in which the effect is true."""
        raise NotImplementedError(f"{self.name} has a power_scale, so it needs `power` or `simulate`.")

    def power(self, design: "PowerDesign", effect: float, n: float) -> float:
        """Return the chance of a significant result in a total sample of `n`."""
        most = max(MOST_DRAWN, 20 * design.least)
        if n > most and not self.simulates_totals:
            stretch, n = math.sqrt(n / most), most
            if design.is_ratio:
                effect = math.exp(np.clip(math.log(effect) * stretch, -30, 30))
            elif design.metric == "r":
                effect = math.tanh(min(5, math.atanh(abs(effect)) * stretch))
            else:
                effect *= stretch
        with np.errstate(all="ignore"):
            return float(np.mean(self.simulate(design, effect, math.ceil(n), np.random.default_rng(0)) < design.alpha))

    def power_assumptions(self, design: "PowerDesign") -> list[str]:
        """Return what the figures for this design assume."""
        facts, rate = self.power_facts, "rate" if design.metric == "odds_ratio" else "count"
        found = {
            f"a correlation of {design.correlation:g} between repeated measures": "correlation" in facts,
            "sphericity": "epsilon" in facts and design.epsilon == 1 and (design.within_df or design.levels - 1) > 1,
            f"a base {rate} of {design.base_rate:.3g}": "base_rate" in facts,
            f"{design.trials} trials in each of two conditions": "trials" in facts,
        }
        return [text for text, applies in found.items() if applies] + list(self.power_assumes)

    def power_df(self, design: "PowerDesign") -> int:
        """Return the most degrees of freedom that can be under test. With more than one, there is no one tail."""
        return max(design.groups, design.levels) - 1

    def check_power_design(self, design: "PowerDesign") -> None:
        """Raise BadInput for options of `scientist power` that this test cannot have."""

    @property
    def usual_groups(self) -> int:
        return 2 if {"groups", "ratio"} & set(self.power_facts) else 1


@dataclass(frozen=True)
class PowerDesign:
    """What a power analysis knows of a design.

    `tested` is the degrees of freedom of the term between subjects, and `ratio` the first group over the second.
    """

    analysis: PowerAnalysis
    groups: int
    alpha: float = 0.05
    tails: int = 2
    levels: int = 2
    correlation: float = 0.5
    epsilon: float = 1
    predictors: int = 1
    covariates: int = 0
    tested: int | None = None
    within_df: int | None = None
    against: float = 0
    ratio: float = 1
    base_rate: float = 0.5
    trials: int = 10

    @property
    def metric(self) -> str:
        return self.analysis.power_scale

    @property
    def is_ratio(self) -> bool:
        return POWER_SCALES[self.metric].is_ratio

    @property
    def least(self) -> int:
        """The smallest sample that leaves the test some degrees of freedom."""
        smaller_group = 4 if self.metric == "r" else 2
        split = smaller_group * (1 + max(self.ratio, 1 / self.ratio)) if self.groups == 2 else 2 * self.groups
        return math.ceil(max(split, self.predictors + 2 + 2 * (self.metric == "r")) + self.covariates)

    def in_whole_groups(self, n: float) -> int:
        """Return the least total from `n` up that divides into the groups."""
        if self.ratio == 1:
            return math.ceil(n / self.groups) * self.groups
        return math.ceil(n / (1 + self.ratio)) + math.ceil(n * self.ratio / (1 + self.ratio))

    def check(self, effect: float) -> None:
        """Check that the effect is one that a sample could detect."""
        none = 1 if self.is_ratio else self.against
        if effect == none or not math.isfinite(effect):
            raise BadInput(f"An effect of {effect:g} is no effect, so no sample can detect it.")
        if self.metric == "r" and abs(effect) >= 1:
            raise BadInput(f"For {self.analysis.name} the effect is a correlation, between -1 and 1.")
        if effect <= 0 and (self.is_ratio or self.metric in ("f", "w")):
            raise BadInput(
                f"For {self.analysis.name} the effect is {self.metric.replace('_', ' ')}, which is above zero."
            )

    def assumptions(self) -> list[str]:
        """Return words that follow "This assumes"."""
        return self.analysis.power_assumptions(self)

    def power(self, effect: float, n: float) -> float:
        """Return the chance of a significant result in a total sample of `n`."""
        return self.analysis.power(self, effect, n)


def of_t(shift: float, df: float, alpha: float, tails: int) -> float:
    """Return the power of a t test with this noncentrality."""
    if df > 1e5:
        return of_z(shift, alpha, tails)
    critical = special.stdtrit(df, 1 - alpha / tails)
    # SciPy returns NaN far out in the tails, where nothing is left.
    missed, wrong_way = np.nan_to_num(special.nctdtr(df, abs(shift), [critical, -critical]))
    return float(1 - missed + wrong_way * (tails == 2))


def of_z(shift: float, alpha: float, tails: int, null_sd: float = 1) -> float:
    """Return the power of a z test with this shift."""
    critical = special.ndtri(1 - alpha / tails) * null_sd
    return float(special.ndtr(abs(shift) - critical) + special.ndtr(-abs(shift) - critical) * (tails == 2))


def of_f(noncentrality: float, df1: float, df2: float, design: PowerDesign) -> float:
    """Return the power of an F test with this noncentrality."""
    if df1 == 1:
        return of_t(math.sqrt(noncentrality), df2, design.alpha, design.tails)
    critical = special.fdtri(df1, df2, 1 - design.alpha)
    return float(1 - np.nan_to_num(special.ncfdtr(df1, df2, noncentrality, critical)))


def between_groups(design: PowerDesign, f: float, n: float) -> float:
    """Return the power of an F test between subjects, for Cohen's f."""
    return of_f(f**2 * n, design.tested or design.groups - 1, n - design.groups - design.covariates, design)


def unrounded_size(design: PowerDesign, effect: float, power: float) -> float:
    """Return the total sample at which the power is reached, before any rounding."""
    low = high = float(design.least)
    while design.power(effect, high) < power:
        low, high = high, 2 * high
        if low > MOST_SUBJECTS:
            raise BadInput(f"That effect would need a sample of more than {MOST_SUBJECTS:,}.")
    if low == high:
        return low
    precision = 0.25 if design.analysis.is_simulated else 1e-9
    return optimize.brentq(lambda n: design.power(effect, n) - power, low, high, xtol=precision)


def sample_size(design: PowerDesign, effect: float, power: float) -> int:
    """Return the total sample that has this power, in whole groups."""
    n = design.in_whole_groups(unrounded_size(design, effect, power) - 1e-7)
    while design.power(effect, n) < power:  # Simulated power does not rise evenly.
        n = design.in_whole_groups(n + 1 + n // 200)
    return n


def to_recruit(design: PowerDesign, n: int, attrition: float) -> int:
    """Return how many to recruit so that `n` remain."""
    return design.in_whole_groups(n / (1 - attrition) - 1e-9)


@dataclass(frozen=True)
class Sensitivity:
    """Power as a function of the effect, for a sample whose size is settled."""

    at: Callable[[float], float]
    metric: str
    null: float = 0

    @classmethod
    def of(cls, design: PowerDesign, n: float) -> "Sensitivity":
        """Return it for a design and a total sample."""
        return cls(lambda effect: design.power(effect, n), design.metric, design.against)

    def _effect(self, distance: float) -> float:
        """The effect at a distance from none, on a scale that has no end."""
        if self.metric == "r":
            return math.tanh(math.atanh(self.null) + distance)
        return math.exp(distance) if POWER_SCALES[self.metric].is_ratio else distance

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
        """Return the smallest detectable effect, if any is, and the curve around it."""
        if (distance := self._distance(power)) is None:
            return None, []
        effects = map(self._effect, np.linspace(0.1, 1.6, CURVE_POINTS) * distance)
        return self._effect(distance), [(effect, self.at(effect)) for effect in effects]


def curve(design: PowerDesign, effect: float, n: int) -> list[tuple[float, float]]:
    """Return the power at sample sizes around `n`."""
    sizes = {design.in_whole_groups(max(design.least, size)) for size in np.linspace(0.1, 2, CURVE_POINTS) * n}
    return [(size, design.power(effect, size)) for size in sorted({*sizes, n})]
