"""Minimise a deviance, and confirm that the answer is a minimum."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize

from ai_scientist_nb.stats.model_frame import CannotTest

Deviance = Callable[[np.ndarray], float]
FLAT = 1e-4
CONVERGED = 1e-5


def slopes(function: Callable[[np.ndarray], Any], at: np.ndarray) -> np.ndarray:
    """Return the function's derivative along each parameter, by central differences."""
    steps = np.diag(1e-4 * np.maximum(1, np.abs(at)))
    return np.array([(function(at + step) - function(at - step)) / (2 * step.sum()) for step in steps])


def curvature(deviance: Deviance, at: np.ndarray) -> np.ndarray:
    """Return the deviance's Hessian, by finite differences."""
    sizes = 5e-4 * np.maximum(1, np.abs(at))
    steps, centre = np.diag(sizes), deviance(at)
    bends = np.array([deviance(at + step) + deviance(at - step) - 2 * centre for step in steps])
    found = np.diag(bends)
    for i, j in zip(*np.tril_indices(len(at), -1), strict=True):
        both = deviance(at + steps[i] + steps[j]) + deviance(at - steps[i] - steps[j]) - 2 * centre
        found[i, j] = found[j, i] = (both - bends[i] - bends[j]) / 2
    return found / np.outer(sizes, sizes)


def covariance_from(hessian: np.ndarray) -> np.ndarray:
    """Return the covariance of a deviance's parameters, leaving out directions in which it is flat."""
    scales = np.sqrt(np.maximum(np.abs(np.diag(hessian)), 1e-12))
    values, vectors = np.linalg.eigh(hessian / np.outer(scales, scales))
    kept = vectors[:, values > FLAT] / scales[:, None]
    return 2 * kept / values[values > FLAT] @ kept.T


def minimum(deviance: Deviance, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the parameters that minimise the deviance, and its curvature there."""

    def guarded(at: np.ndarray) -> float:
        try:
            return float(np.nan_to_num(deviance(at), nan=1e300))
        except np.linalg.LinAlgError:
            return 1e300

    at = start
    for _ in range(4):
        at = optimize.minimize(guarded, at, method="BFGS", jac=lambda x: slopes(guarded, x), tol=1e-3).x
        hessian = curvature(guarded, at)
        if not np.isfinite(hessian).all():
            break
        values, vectors = np.linalg.eigh(hessian)
        if values[0] < 0 and guarded(at + 0.05 * vectors[:, 0]) < guarded(at) - CONVERGED:
            at = at + 0.05 * vectors[:, 0]  # A variance of zero is always level, even where it is no minimum.
            continue
        inverse = covariance_from(hessian) / 2
        for _ in range(3):  # Newton's steps give the digits that the search leaves to chance.
            step = inverse @ (gradient := slopes(guarded, at))
            at = at - step if guarded(at - step) <= guarded(at) + 1e-9 else at
        if gradient @ step < CONVERGED:
            return at, hessian
    raise CannotTest("the mixed model did not converge; simplify its random effects")
