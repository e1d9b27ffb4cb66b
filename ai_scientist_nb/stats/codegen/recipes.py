"""What no Python library computes. Cells import these functions, and a script holds a copy of those that it uses.

So each stands alone, on NumPy, pandas, SciPy and statsmodels, and shares no code with the catalogue that it checks.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats


def robust_errors(fit: Any, contrast: Any, clusters: Any = None) -> tuple[np.ndarray, float]:
    """Return the HC2 covariance of a statsmodels fit, or with clusters CR2, and the contrast's degrees of freedom.

    Those are Bell and McCaffrey's or, for several rows, Hotelling's as Tipton and Pustejovsky give them.
    """
    spread = np.sqrt(fit.family.variance(fit.mu)) if hasattr(fit, "family") else np.ones(len(fit.model.endog))
    q, r = np.linalg.qr(fit.model.exog * spread[:, None])
    residuals = (fit.model.endog - np.asarray(fit.fittedvalues)) / spread
    units = np.arange(len(q)) if clusters is None else pd.factorize(clusters)[0]

    def stretch(leverage: np.ndarray) -> np.ndarray:
        return np.where(leverage < 1 - 1e-9, np.maximum(1 - leverage, 1e-9) ** -0.5, 0)

    def by_unit(values: np.ndarray) -> np.ndarray:
        np.add.at(totals := np.zeros((units.max() + 1, *values.shape[1:])), units, values)
        return totals

    adjusted = q * stretch((q**2).sum(axis=1))[:, None]
    for members in () if clusters is None else pd.Series(units).groupby(units).indices.values():
        left, sizes, right = np.linalg.svd(q[members], full_matrices=False)
        adjusted[members] = left * (sizes * stretch(sizes**2)) @ right
    scores = np.linalg.solve(r, by_unit(adjusted * residuals[:, None]).T)
    weights = adjusted @ np.linalg.qr(np.linalg.solve(r.T, np.atleast_2d(contrast).T))[0]
    own, fitted = (by_unit(each[:, :, None] * weights[:, None, :]) for each in (weights, q))
    both, pairs = fitted.mT @ fitted, np.tensordot(fitted, fitted, (0, 0))
    variance = np.einsum("gst,gst", own, own - 2 * both) + np.einsum("gss,gtt", own, own - 2 * both)
    variance += (pairs * (pairs + pairs.transpose(0, 3, 2, 1))).sum()
    return scores @ scores.T, weights.shape[1] * (weights.shape[1] + 1) / variance


def repeated_anova(
    scores: np.ndarray, subjects: pd.DataFrame, full: str, larger: str, smaller: str
) -> tuple[float, float]:
    """Return F, and p with Greenhouse and Geisser's correction, for each subject's orthonormal contrast scores.

    The three models are of the factors between subjects. `larger` is compared with `smaller`, against `full`'s error.
    """
    from patsy import dmatrix

    def residuals(terms: str) -> tuple[np.ndarray, int]:
        design = np.asarray(dmatrix(terms, subjects))
        return scores - design @ np.linalg.lstsq(design, scores)[0], len(design) - design.shape[1]

    (error, df), (after, df_after), (before, df_before) = map(residuals, (full, larger, smaller))
    statistic = ((before - after) ** 2).sum() / (df_before - df_after) / ((error**2).sum() / df)
    products = error.T @ error
    effective = np.trace(products) ** 2 / (products**2).sum()  # Epsilon, times the number of scores.
    return statistic, stats.f.sf(statistic, (df_before - df_after) * effective, df * effective)


def mixed_model(formula: str, random: list[Any], rows: pd.DataFrame, family: str = "normal", exposure: Any = 1) -> Any:
    """Fit lme4's model: a "normal" one by REML, or a "binomial" or "counts" one by Laplace's approximation.

    `random` pairs the terms of each set of random effects with the columns that group them. The fit has `params`,
    `cov_params()` and, if it is linear, Satterthwaite's `df(contrast)`.
    """
    from types import SimpleNamespace

    from patsy import dmatrices, dmatrix
    from scipy import linalg, optimize, sparse, special
    from statsmodels.tools.numdiff import approx_fprime, approx_hess

    outcome, fixed = dmatrices(formula, rows, return_type="dataframe")
    y, n, (x, scale) = outcome.to_numpy()[:, 0], len(rows), np.linalg.qr(fixed.to_numpy())
    blocks, shapes = [], []
    for terms, groups in random:
        effects = np.linalg.qr(np.asarray(dmatrix(terms, rows)))[0] * np.sqrt(n)
        unit, k = rows.groupby(groups).ngroup().to_numpy(), effects.shape[1]
        places = np.repeat(np.arange(n), k), (unit[:, None] * k + np.arange(k)).ravel()
        blocks.append(sparse.csr_array((effects.ravel(), places)))
        shapes.append((unit.max() + 1, np.tri(k, dtype=bool)))
    start = np.concatenate([np.eye(len(free))[free] for _, free in shapes])
    z, count = sparse.hstack(blocks).tocsr(), len(start)

    def scaled(theta: np.ndarray) -> Any:
        factors, values = [], iter(theta)
        for levels, free in shapes:
            (factor := np.zeros(free.shape))[free] = [next(values) for _ in range(free.sum())]
            factors.append(sparse.kron(sparse.eye_array(levels), factor))
        return z @ sparse.block_diag(factors)

    def factored(design: Any, weights: np.ndarray) -> tuple[Any, float]:
        system = design.T @ sparse.diags_array(weights) @ design + sparse.eye_array(design.shape[1])
        parts = sparse.linalg.splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A")
        return parts.solve, np.log(np.abs(parts.U.diagonal())).sum()

    def laplace(at: np.ndarray) -> float:
        design, known = scaled(at[:count]), x @ at[count:] * np.sqrt(n) + np.log(np.asarray(exposure))
        modes = np.zeros(design.shape[1])
        for _ in range(200):
            linear = known + design @ modes
            mean = np.exp(linear) if is_count else special.expit(linear)
            solve, log_determinant = factored(design, mean if is_count else mean * (1 - mean))
            if (size := np.abs(step := solve(design.T @ (y - mean) - modes)).max()) < 1e-10:
                break
            modes += step / max(1, size)
        return (
            2 * ((mean if is_count else np.logaddexp(0, linear)) - y * linear).sum() + modes @ modes + log_determinant
        )

    def reml(at: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        design, both, variance = scaled(at[:count]), np.c_[x, y], np.exp(2 * at[count])
        solve, log_determinant = factored(design, np.ones(n))
        products = both.T @ both - (shared := design.T @ both).T @ solve(shared)
        beta = (inverse := np.linalg.inv(products[:-1, :-1])) @ products[:-1, -1]
        error = (products[-1, -1] - products[-1, :-1] @ beta) / variance + (n - len(beta)) * np.log(variance)
        return error + log_determinant - np.linalg.slogdet(inverse)[1], beta, inverse * variance

    is_linear, is_count = family == "normal", family == "counts"
    deviance = (lambda at: reml(at)[0]) if is_linear else laplace
    level = np.log(y.mean() / np.mean(exposure)) if is_count else 0
    rest = np.log(y.std()) if is_linear else x.sum(axis=0) * level / np.sqrt(n)
    best = optimize.minimize(deviance, np.r_[start / 2, rest], method="BFGS", jac="3-point", tol=1e-6).x
    uncertainty, back = 2 * linalg.pinvh(approx_hess(best, deviance, 1e-3), rtol=1e-7), np.linalg.inv(scale)
    beta, covariance = reml(best)[1:] if is_linear else (best[count:] * np.sqrt(n), uncertainty[count:, count:] * n)

    def df(contrast: Any) -> float:
        tested = np.atleast_2d(contrast) @ back
        parts, each = linalg.eigh(tested @ covariance @ tested.T, tested @ tested.T)[1].T @ tested, []
        for part in parts:
            slope = approx_fprime(best, lambda at, row=part: row @ reml(at)[2] @ row, 1e-4, centered=True).ravel()
            each.append(min(2 * (part @ covariance @ part) ** 2 / (slope @ uncertainty @ slope), n - len(beta)))
        pooled = sum(own / (own - 2) for own in each)
        return 2 * pooled / (pooled - len(each)) if min(each) > 2 else min(each)

    params = pd.Series(back @ beta, fixed.columns)
    return SimpleNamespace(params=params, cov_params=lambda: back @ covariance @ back.T, df=df)


RECIPES = {each.__name__: each for each in (robust_errors, repeated_anova, mixed_model)}
