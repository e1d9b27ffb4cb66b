"""Standard errors for a regression of counts that hold whatever the counts' spread, with their Python and R."""

import numpy as np

from ai_scientist_nb.stats.matrix import triangle_of

# A row with more leverage has a coefficient to itself. Its residual is then zero, and says nothing of its spread.
MOST_LEVERAGE = 1 - 1e-6


def jackknife_root(design: np.ndarray, counts: np.ndarray, means: np.ndarray, theta: float) -> np.ndarray:
    """Return a root of a negative binomial fit's covariance, from how far leaving out each row would move it.

    This is HC3 with the observed information. With the expected one, as usual, a huge count shows no leverage.
    """
    curvature = means * (1 + counts / theta) / (1 + means / theta) ** 2
    pull = design @ np.linalg.inv(design.T * curvature @ design)
    leverage, score = curvature * (pull * design).sum(axis=1), (counts - means) / (1 + means / theta)
    moves = np.where(leverage < MOST_LEVERAGE, score / np.maximum(1 - leverage, 1e-9), np.sqrt(curvature))
    return triangle_of(pull * moves[:, None]).T


JACKKNIFE_IN_PYTHON = [
    "# HC3 errors from the observed information: how far leaving out each row would move the coefficients.",
    "design, counts, means = fit.model.exog, fit.model.endog, np.asarray(fit.mu)",
    "curvature = means * (1 + counts / theta) / (1 + means / theta) ** 2",
    "pull = np.linalg.pinv(design * np.sqrt(curvature)[:, None]).T / np.sqrt(curvature)[:, None]",
    "leverage = curvature * (pull * design).sum(axis=1)",
    "moves = (counts - means) / (1 + means / theta) / (1 - leverage).clip(1e-9)",
    f"moves = pull * np.where(leverage < {MOST_LEVERAGE}, moves, np.sqrt(curvature))[:, None]",
    "covariance = moves.T @ moves",
]
JACKKNIFE_IN_R = [
    "# HC3 errors from the observed information: how far leaving out each row would move the coefficients.",
    "design <- model.matrix(fit)",
    "curvature <- fitted(fit) * (1 + fit$y / fit$theta) / (1 + fitted(fit) / fit$theta)^2",
    "pull <- design %*% chol2inv(chol(crossprod(design * sqrt(curvature))))",
    "leverage <- curvature * rowSums(pull * design)",
    "moves <- (fit$y - fitted(fit)) / (1 + fitted(fit) / fit$theta) / (1 - leverage)",
    f"covariance <- crossprod(pull * ifelse(leverage < {MOST_LEVERAGE}, moves, sqrt(curvature)))",
]


def shortfall(rows: np.ndarray, sandwich: np.ndarray, quasi: np.ndarray) -> float:
    """Return the factor, of at least 1, that brings a sandwich's variance of the tested rows up to quasi-Poisson's.

    A group that happens to have none of the rare huge counts has both too low a mean and too small a sandwich.
    """
    return max(1.0, np.trace(np.linalg.solve(rows @ sandwich @ rows.T, rows @ quasi @ rows.T)) / len(rows))


SHORTFALL_IN_PYTHON = [
    "weights, quasi = np.atleast_2d(contrast), fit.cov_params().to_numpy() * fit.pearson_chi2 / fit.df_resid",
    "ratios = np.linalg.solve(weights @ covariance @ weights.T, weights @ quasi @ weights.T)",
    "covariance = covariance * max(1, np.diag(ratios).mean())  # No smaller than quasi-Poisson errors.",
]
SHORTFALL_IN_R = [
    "weights <- rbind(contrast)",
    'quasi <- vcov(fit) * sum(residuals(fit, "pearson")^2) / df.residual(fit)',
    "ratios <- solve(weights %*% covariance %*% t(weights), weights %*% quasi %*% t(weights))",
    "covariance <- covariance * max(1, mean(diag(ratios)))  # No smaller than quasi-Poisson errors.",
]
