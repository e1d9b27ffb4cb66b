"""Data with a linear model's other terms taken out, so that a picture shows the effect that was tested."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ai_scientist_nb.stats.formula import Term


def added_variable(rows: pd.DataFrame, frame: pd.DataFrame, others: Iterable[Term]) -> pd.DataFrame:
    """Return the residuals of x and y from the other terms, put back at their means."""
    design, both = _centred(frame, others), rows[["x", "y"]].astype(float)
    return both - design @ np.linalg.lstsq(design, (both - both.mean()).to_numpy())[0]


def at_average(rows: pd.DataFrame, frame: pd.DataFrame, others: Iterable[Term]) -> pd.Series:
    """Return each y with the other terms at their means, so that the groups' means are the adjusted means."""
    design, groups = _centred(frame, others), pd.get_dummies(rows.x).to_numpy(float)
    slopes = np.linalg.lstsq(np.hstack([design, groups]), rows.y.to_numpy())[0]
    return rows.y - design @ slopes[: design.shape[1]]


def _centred(frame: pd.DataFrame, terms: Iterable[Term]) -> np.ndarray:
    columns = []
    for term in terms:
        product = np.ones((len(frame), 1))
        for name in term:
            coded = pd.get_dummies(frame[[name]], drop_first=True).to_numpy(float)
            product = (product[:, :, None] * coded[:, None, :]).reshape(len(frame), -1)
        columns.append(product - product.mean(axis=0))
    return np.hstack(columns)
