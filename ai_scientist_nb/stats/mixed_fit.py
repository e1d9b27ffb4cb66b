"""`fit_mixed`, which a notebook's cell calls because no Python library fits and tests mixed models as lme4 does."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.stats.catalogue import settled
from ai_scientist_nb.stats.formula import Term
from ai_scientist_nb.stats.methods.mixed import MixedFit, MixedModel
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.study.plan import Hypothesis


@dataclass
class MixedResults:
    """A fitted mixed model, whose coefficients are named and coded as statsmodels would."""

    params: pd.Series
    # Each random effect's standard deviation and correlations.
    random: pd.DataFrame
    # For counts, Pearson's chi-square over its degrees of freedom.
    dispersion: float | None
    _found: MixedFit
    _uncentred: np.ndarray

    def cov_params(self) -> pd.DataFrame:
        """Return the covariance of the coefficients."""
        root = self._uncentred @ self._found.model.root
        return pd.DataFrame(root @ root.T, self.params.index, self.params.index)

    def df(self, contrast: Any) -> float:
        """Return a linear model's Satterthwaite degrees of freedom, for weights on `params` or a matrix of them."""
        model, rows = self._found.model, np.atleast_2d(contrast) @ self._uncentred
        return model.estimate(rows[0]).df if len(rows) == 1 else (model.joint(rows).df or [np.inf])[-1]


def fit_mixed(formula: str, rows: pd.DataFrame, family: str = "normal") -> MixedResults:
    """Fit a formula of lme4's, such as "y ~ time * arm + (1 + time | person)", to the complete rows of a table.

    A "normal" model is fitted by REML, and a "binomial" or "counts" one by Laplace's approximation.
    """
    families = {each.family: each for each in methods().values() if isinstance(each, MixedModel)}
    if family not in families:
        raise BadInput(f'there is no family "{family}"; {suggestion(family, families)}')
    seen = settled(Hypothesis(id="H", statement="A model.", formula=formula, test=families[family].name), rows)
    with np.errstate(all="ignore"):
        found = families[family].fitted(seen, 0.05)
    matrix = found.model.matrix
    names = ["Intercept", *(_names(seen, term)[place] for term, kept in matrix.kept.items() for place in kept)]
    uncentred = np.array([matrix.coefficient(place) for place in range(len(names))])
    random = pd.DataFrame([spread.plain() for spread in found.more["random"]])
    dispersion = found.more["extra"].get("dispersion")
    return MixedResults(pd.Series(uncentred @ found.model.beta, names), random, dispersion, found, uncentred)


def _names(seen: Observations, term: Term) -> list[str]:
    def parts(name: str) -> list[str]:
        if not seen.is_factor(name):
            return [name]
        values = seen.frame[name].groupby(seen.coded(name)[0]).first().tolist()
        return [f"{f'C({name})' if name in seen.formula.factors else name}[T.{value}]" for value in values[1:]]

    return [":".join(each) for each in product(*map(parts, term))]
