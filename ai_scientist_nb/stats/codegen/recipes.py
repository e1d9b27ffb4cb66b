"""What no Python library computes. Cells import these functions, and a script holds a copy of those that it uses.

So each stands alone, on NumPy, pandas, SciPy and statsmodels, and shares no code with the catalogue that it checks.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ai_scientist_nb.stats.codegen.sampling_recipes import imputations, rubins_rules, survey_errors, survey_means


def robust_errors(fit: Any, contrast: Any, clusters: Any = None) -> tuple[np.ndarray, float]:
    """Return the HC2 covariance of a statsmodels fit, or with clusters CR2, and the contrast's degrees of freedom.

    Those are Bell and McCaffrey's or, for several rows, Hotelling's as Tipton and Pustejovsky give them.
    """
    is_generalised = hasattr(fit, "family")
    weight = fit.family.variance(fit.mu) * fit.model.var_weights if is_generalised else np.ones(len(fit.resid))
    q, r = np.linalg.qr(fit.model.exog * np.sqrt(weight)[:, None])
    residuals = np.asarray(fit.resid_pearson if is_generalised else fit.resid)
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


def series_errors(fit: Any, contrast: Any, times: Any, robust: bool = False) -> tuple[pd.Series, np.ndarray, int]:
    """Return the coefficients, covariance and degrees of freedom of a least-squares fit, under autoregressive errors.

    The autocorrelation is tried at its REML estimate and at the upper limit of its 95% interval, each with and without
    the longer lags that Schwarz's criterion asks for. What leaves `contrast` least certain is returned. Coefficients
    are the fit's own, unless generalised least squares halves the variance. With `robust`, HC2 errors are tried too.
    """
    from scipy import linalg
    from statsmodels.tsa.stattools import levinson_durbin

    x, tested, gaps = fit.model.exog, np.atleast_2d(contrast), np.diff(np.asarray(times, float))
    (n, k), steps, (basis, scale) = x.shape, gaps / np.median(gaps), np.linalg.qr(x)
    both, back = np.c_[basis, fit.resid], np.linalg.inv(scale)

    def whiten(correlation: float) -> np.ndarray:  # Prais and Winsten's transformation.
        carried = correlation ** steps[:, None]
        return np.r_[both[:1], (both[1:] - carried * both[:-1]) / np.sqrt(1 - carried**2)]

    def deviance(correlation: float) -> float:
        logs = np.log(np.abs(np.diag(np.linalg.qr(whiten(correlation), mode="r"))))
        return 2 * ((n - k) * logs[-1] + logs[:-1].sum()) + np.log(1 - correlation ** (2 * steps)).sum()

    def models(correlation: float) -> list[tuple[float, np.ndarray]]:
        rows, most = whiten(correlation), min(13, (n - k) // 4)
        left = rows[:, -1] - rows[:, :-1] @ np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
        _, _, partial, _, weights = levinson_durbin(left, max(1, most))
        order = np.argmin(np.r_[0, np.cumsum(n * np.log1p(-(partial[1 : most + 1] ** 2)) + np.log(n))])
        return [(correlation, weights[1 : lags + 1, lags]) for lags in sorted({0, int(order)})]

    def estimated(correlation: float, weights: np.ndarray, ordinary: bool, hc2: bool = False) -> Any:
        rows, lags, carried = whiten(correlation), len(weights), correlation**steps
        rows = rows[lags:] - sum(each * rows[lags - lag : -lag] for lag, each in enumerate(weights, 1))
        q, r = np.linalg.qr(rows[:, :-1])
        left, pull = rows[:, -1] - q @ (q.T @ rows[:, -1]), q @ np.linalg.inv(r).T
        change = 0 if ordinary else back @ (pull.T @ rows[:, -1])
        if ordinary:  # Each shock reaches all later rows.
            pull = linalg.solve_banded((0, 1), [np.r_[0, -carried], np.ones(n)], basis)
            pull = pull * np.sqrt(1 - np.r_[0, carried] ** 2)[:, None]
            pull = linalg.solve_banded((0, lags), np.outer(np.r_[-weights[::-1], 1], np.ones(n)), pull)
        spread, free = np.full(len(pull), np.sqrt(left @ left / (len(rows) - k))), (1 - (q**2).sum(axis=1)).clip(0.01)
        spread[-len(rows) :] = np.where(hc2 & (free > 0.01), left / np.sqrt(free), spread[0])
        root = back @ pull.T * spread
        return fit.params + change, root @ root.T, len(rows) - k

    def doubt(found: Any) -> float:
        return np.linalg.slogdet(tested @ found[1] @ tested.T)[1] / len(tested)

    grid = 1 - np.geomspace(1, 1e-5, 80)
    deviances = np.array([deviance(each) for each in grid])
    likeliest = models(grid[deviances.argmin()])
    upper = models(grid[deviances <= deviances.min() + stats.chi2.ppf(0.95, 1)][-1])
    ordinary = doubt(estimated(*likeliest[-1], True)) - doubt(estimated(*likeliest[-1], False)) < np.log(2)
    return max((estimated(*each, ordinary, hc2) for each in likeliest + upper for hc2 in {False, robust}), key=doubt)


def cox_errors(fit: Any, clusters: Any, jackknife: bool = False) -> np.ndarray:
    """Return the clustered covariance of a statsmodels Cox fit with Efron's ties: Lin and Wei's, as in R's coxph.

    With `jackknife`, which is the better with few clusters, the model is fitted again without each of them.
    """
    model, units = fit.model, pd.factorize(clusters)[0]
    times, x, ended = model.endog, model.exog, np.asarray(model.status) == 1
    strata, count = np.zeros(len(x)) if model.strata is None else model.strata, units.max() + 1
    if jackknife:
        kept = [units != unit for unit in range(count)]
        models = [type(model)(times[own], x[own], ended[own], strata=strata[own], ties="efron") for own in kept]
        moves = np.array([each.fit(start_params=fit.params).params - fit.params for each in models])
        return moves.T @ moves * (count - 1) / count
    risk, scores = np.exp((x - x.mean(axis=0)) @ fit.params), np.zeros(x.shape)
    for stratum, time in set(zip(strata[ended], times[ended], strict=True)):
        own = (strata == stratum) & (times >= time)
        tied = (ended & (times == time))[own]
        for gone in np.arange(tied.sum()) / tied.sum():
            shares = risk[own] * (1 - gone * tied)
            shares /= shares.sum()
            scores[own] += (tied / tied.sum() - shares)[:, None] * (x[own] - shares @ x[own])
    moves = pd.DataFrame(scores @ fit.cov_params()).groupby(units).sum().to_numpy()
    return moves.T @ moves


def post_hoc(fit: Any, rows: Any, factors: list[str], adjust: str, control: Any = None, errors: Any = None) -> Any:
    """Compare the marginal means of the first of `factors`, at each level of any second, as emmeans does.

    `adjust` is "tukey", "dunnett" (against `control`) or "holm". `errors(contrast)` may give a robust covariance and
    its df. Other factors' levels count equally, as do a number's two values, and other numbers are at their means.
    """
    from itertools import combinations, product

    from patsy import dmatrix
    from statsmodels.stats.multitest import multipletests

    terms, values = fit.model.formula.partition("~")[2], {}
    for name in set(rows) & set(terms.translate(str.maketrans("():+", "    ")).split()):
        is_number = rows[name].dtype.kind in "fiu" and f"C({name})" not in terms and rows[name].nunique() > 2
        values[name] = [rows[name].mean()] if is_number else sorted(rows[name].unique().tolist())
    grid = pd.DataFrame(product(*values.values()), columns=list(values))
    means = dmatrix(terms, grid, return_type="dataframe").groupby([grid[name] for name in factors]).mean()
    levels, places = values[factors[0]], values[factors[1]] if factors[1:] else [None]
    pairs = list(combinations(levels, 2)) if control is None else [(a, control) for a in levels if a != control]
    found, roots = [], []
    for at, pair in product(places, pairs):
        first, second = (means.loc[level if at is None else (level, at)].to_numpy() for level in pair)
        covariance, df = errors(first - second) if errors else (np.asarray(fit.cov_params()), fit.df_resid)
        found.append(
            (*pair, at, (first - second) @ fit.params, np.sqrt((first - second) @ covariance @ (first - second)), df)
        )
        roots.append((first - second) @ np.linalg.cholesky(fit.cov_params()))
    table = pd.DataFrame(found, columns=["first", "second", "at", "estimate", "se", "df"]).dropna(axis=1)
    t, df = (table.estimate / table.se).abs(), table.df
    if adjust == "tukey":
        return table.assign(p_adjusted=stats.studentized_range.sf(t * np.sqrt(2), len(levels), df))
    if adjust == "holm" or len(table) == 1:
        return table.assign(p_adjusted=multipletests(2 * stats.t.sf(t, df), method="holm")[1])
    units = np.array(roots) / np.linalg.norm(roots, axis=1, keepdims=True)
    laws, limits = [stats.multivariate_t(shape=units @ units.T, df=each, seed=0) for each in df], np.outer(t, t * 0 + 1)
    within = [law.cdf(each, lower_limit=-each, maxpts=20_000) for law, each in zip(laws, limits, strict=True)]
    return table.assign(p_adjusted=1 - np.array(within))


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


RECIPES: dict[str, Any] = {
    each.__name__: each for each in (robust_errors, series_errors, cox_errors, post_hoc, repeated_anova, mixed_model)
}
RECIPES |= {each.__name__: each for each in (survey_errors, survey_means, imputations, rubins_rules)}
