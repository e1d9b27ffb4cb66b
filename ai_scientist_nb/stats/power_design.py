"""What a power analysis needs to know of a design."""

import math
from dataclasses import dataclass

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.verdicts import RATIOS

MOST_SUBJECTS = 100_000_000
# For each test: the effect size that it takes, and which other facts of the design it uses.
TAKES: dict[str, tuple[str, tuple[str, ...]]] = {
    "one_sample_t": ("d", ()),
    "student_t": ("d", ("ratio",)),
    "welch_t": ("d", ("ratio",)),
    "paired_t": ("dz", ()),
    "mann_whitney": ("d", ("ratio",)),
    "wilcoxon": ("dz", ()),
    "anova": ("f", ("groups", "tested")),
    "welch_anova": ("f", ("groups",)),
    "kruskal": ("f", ("groups",)),
    "rm_anova": ("f", ("levels", "correlation", "epsilon")),
    "mixed_anova": ("f", ("groups", "levels", "correlation", "epsilon", "term")),
    "friedman": ("f", ("levels", "correlation")),
    "ancova": ("f", ("groups", "covariates", "tested")),
    "pearson": ("r", ("against",)),
    "spearman": ("r", ()),
    "partial_correlation": ("r", ("covariates",)),
    "chi_square": ("w", ("groups", "levels")),
    "fisher": ("odds_ratio", ("ratio", "base_rate")),
    "binomial": ("odds_ratio", ("base_rate",)),
    "mcnemar": ("odds_ratio", ("base_rate",)),
    "linear": ("f", ("predictors", "tested")),
    "logistic": ("odds_ratio", ("ratio", "base_rate")),
    "poisson": ("rate_ratio", ("ratio", "base_rate")),
    "mixed": ("d", ("correlation", "trials")),
    "mixed_logistic": ("odds_ratio", ("correlation", "trials", "base_rate")),
    "mediation": ("r", ()),
    "point_biserial": ("r", ()),
    "two_correlations": ("r", ("against", "ratio")),
    "dependent_correlations": ("r", ("against", "correlation")),
}


def usual_groups(test: str) -> int:
    return 2 if {"groups", "ratio"} & set(TAKES[test][1]) else 1


@dataclass(frozen=True)
class PowerDesign:
    """`tested` is the degrees of freedom of the term between subjects, and `ratio` the first group over the second."""

    test: str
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
        return TAKES[self.test][0]

    @property
    def least(self) -> int:
        """The smallest sample that leaves the test some degrees of freedom."""
        smaller_group = 4 if self.metric == "r" else 2
        split = smaller_group * (1 + max(self.ratio, 1 / self.ratio)) if self.groups == 2 else 2 * self.groups
        return math.ceil(max(split, self.predictors + 2 + 2 * (self.metric == "r")) + self.covariates)

    def in_whole_groups(self, n: float) -> int:
        if self.ratio == 1:
            return math.ceil(n / self.groups) * self.groups
        return math.ceil(n / (1 + self.ratio)) + math.ceil(n * self.ratio / (1 + self.ratio))

    def check(self, effect: float) -> None:
        none = 1 if self.metric in RATIOS else self.against
        if effect == none or not math.isfinite(effect):
            raise BadInput(f"An effect of {effect:g} is no effect, so no sample can detect it.")
        if self.metric == "r" and abs(effect) >= 1:
            raise BadInput(f"For {self.test} the effect is a correlation, between -1 and 1.")
        if effect <= 0 and self.metric in ("f", "w", *RATIOS):
            raise BadInput(f"For {self.test} the effect is {self.metric.replace('_', ' ')}, which is above zero.")

    def assumptions(self) -> list[str]:
        uses, binary = TAKES[self.test][1], self.metric == "odds_ratio"
        found = {
            f"a correlation of {self.correlation:g} between repeated measures": "correlation" in uses
            and self.test != "dependent_correlations",
            "sphericity": "epsilon" in uses and self.epsilon == 1 and (self.within_df or self.levels - 1) > 1,
            "equal variances": self.test in ("welch_t", "welch_anova"),
            "normal scores": self.test in ("mann_whitney", "wilcoxon", "kruskal", "friedman", "spearman"),
            f"a base {'rate' if binary else 'count'} of {self.base_rate:.3g}": "base_rate" in uses,
            f"{self.trials} trials in each of two conditions": "trials" in uses,
            "an effect that varies between subjects by half the residual’s standard deviation": "trials" in uses,
            "pairs that differ as often as unrelated answers would": self.test == "mcnemar",
            "two paths of the same size": self.test == "mediation",
        }
        return [text for text, applies in found.items() if applies]
