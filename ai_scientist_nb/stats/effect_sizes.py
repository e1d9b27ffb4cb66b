"""The effect sizes that several methods share, and the scales on which power is reckoned."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Family = Literal["difference", "correlation", "variance", "ratio", "association"]


@dataclass(frozen=True)
class EffectSize:
    """One kind of `Effect`: its symbol and what the Methods say that it is, both in Markdown."""

    name: str
    symbol: str
    definition: str
    # Those of one family share an axis of the forest plot.
    family: Family
    can_pass_one: bool = False

    @property
    def is_ratio(self) -> bool:
        return self.family == "ratio"

    @property
    def is_unbounded(self) -> bool:
        return self.can_pass_one or self.family in ("difference", "ratio")


T, F, CHI2 = (f"with an interval from the noncentral {name} distribution" for name in ("*t*", "*F*", "chi-square"))
FISHER = "with an interval from Fisher’s transformation"
SHARED = (
    EffectSize("cohen_d", "*d*", f"Cohen’s *d*, {T}", "difference"),
    EffectSize(
        "cohen_dz",
        "*d*~z~",
        f"the mean difference over the standard deviation of the differences (*d*~z~), {T}",
        "difference",
    ),
    EffectSize(
        "cohen_d_av",
        "*d*~av~",
        "the mean difference over the root of the groups’ average variance (*d*~av~), with Bonett’s interval",
        "difference",
    ),
    EffectSize("r", "*r*", f"the correlation itself, {FISHER}", "correlation"),
    EffectSize("partial_r", "partial *r*", f"the partial correlation, {FISHER}", "correlation"),
    EffectSize(
        "rank_biserial",
        "*r*~rb~",
        "the rank-biserial correlation (*r*~rb~), with a large-sample interval",
        "correlation",
    ),
    EffectSize("cramer_v", "Cramér’s *V*", f"Cramér’s *V*, {CHI2}", "association"),
    EffectSize("cohen_w", "*w*", f"Cohen’s *w*, {CHI2}", "association", can_pass_one=True),
    EffectSize("odds_ratio", "*OR*", "the odds ratio (*OR*)", "ratio"),
    EffectSize("rate_ratio", "*RR*", "the rate ratio (*RR*)", "ratio"),
    EffectSize("hazard_ratio", "*HR*", "the hazard ratio (*HR*) of Cox’s model", "ratio"),
    EffectSize("r_squared", "*R*²", f"the share of variance explained, {F}", "variance"),
    EffectSize("eta_squared", "η²", f"the share of variance explained, {F}", "variance"),
    EffectSize("partial_eta_squared", "partial η²", f"partial η², {F}", "variance"),
    EffectSize(
        "weighted_eta_squared", "weighted η²", f"η² with each observation weighted by its precision, {F}", "variance"
    ),
)


class PowerScale(NamedTuple):
    """A scale's symbol in Markdown, its name on an axis, and the effect that is conventionally medium on it."""

    symbol: str
    label: str
    medium: float
    is_ratio: bool = False


POWER_SCALES = {
    "d": PowerScale("*d*", "Cohen’s d", 0.5),
    "dz": PowerScale("*d*~z~", "Cohen’s d for pairs", 0.5),
    "f": PowerScale("*f*", "Cohen’s f", 0.25),
    "r": PowerScale("*r*", "correlation", 0.3),
    "w": PowerScale("*w*", "Cohen’s w", 0.3),
    "beta": PowerScale("β", "standardised slope", 0.3),
    "odds_ratio": PowerScale("*OR*", "odds ratio", 2.5, is_ratio=True),
    "rate_ratio": PowerScale("*RR*", "rate ratio", 1.5, is_ratio=True),
    "hazard_ratio": PowerScale("*HR*", "hazard ratio", 1.5, is_ratio=True),
}
