"""Pool the estimates of independent experiments."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study.results import Interval


@dataclass(frozen=True)
class MetaAnalysis:
    """The `common` and the `random` effects estimate, each with its 95% interval, and how far the experiments differ.

    `q` is Cochran's, with its `p`. `i2` is the share of the variation that is beyond chance, and `tau2` its variance.
    """

    common: float
    common_ci: Interval
    random: float
    random_ci: Interval
    q: float
    p: float
    i2: float
    tau2: float


def meta_analysis(estimates: ArrayLike, errors: ArrayLike) -> MetaAnalysis:
    """Pool estimates by the inverses of their squared standard `errors`.

    The random effects are DerSimonian and Laird's. Their interval is Knapp and Hartung's, whose standard error is
    never let fall below the usual one, as it would where a few experiments happen to agree.
    """
    values, errors = np.asarray(estimates, float), np.asarray(errors, float)
    if values.shape != errors.shape or values.size < 2 or not (np.isfinite([values, errors]) & (errors > 0)).all():
        raise BadInput("A meta-analysis needs two or more finite estimates, each with a standard error above zero.")
    df, weights = values.size - 1, errors**-2
    common = float(np.average(values, weights=weights))
    half = float(stats.norm.ppf(0.975) / weights.sum() ** 0.5)
    q = float(np.sum(weights * (values - common) ** 2))
    tau2 = max(0.0, (q - df) / float(weights.sum() - np.sum(weights**2) / weights.sum()))
    shrunk = 1 / (errors**2 + tau2)
    random = float(np.average(values, weights=shrunk))
    scale = max(1.0, np.sum(shrunk * (values - random) ** 2) / df)
    wide = float(stats.t.ppf(0.975, df) * (scale / shrunk.sum()) ** 0.5)
    p, i2 = float(stats.chi2.sf(q, df)), (q - df) / q if q > df else 0.0
    return MetaAnalysis(common, (common - half, common + half), random, (random - wide, random + wide), q, p, i2, tau2)
