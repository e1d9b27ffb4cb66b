"""Recipes for a survey's design and for multiple imputation. Each stands alone, since a script holds a copy of it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats


def survey_errors(
    fit: Any, strata: Any = None, clusters: Any = None, sampled: Any = None, leverage: bool = False
) -> tuple[np.ndarray, int]:
    """Return a weighted GLM's covariance by Taylor linearisation, and the design's degrees of freedom.

    `sampled` is, for each row, how many units the whole sample has in its stratum. Those with no row here add zeros.
    A stratum with a single unit is compared with the whole sample's mean, which is zero.
    `leverage` adds Mancl and DeRouen's correction, for a predictor that differs only between a few clusters.
    """
    x, weights = fit.model.exog, fit.model.var_weights
    weighted = x * np.sqrt(weights * fit.family.variance(fit.mu))[:, None]
    information = weighted.T @ weighted
    scores = pd.DataFrame(np.linalg.solve(information, x.T * weights * (fit.model.endog - fit.mu)).T)
    strata = np.zeros(len(x)) if strata is None else np.asarray(strata)
    by_unit = scores.groupby([strata, np.arange(len(x)) if clusters is None else np.asarray(clusters)])
    totals = by_unit.sum()
    for unit, own in by_unit.indices.items() if leverage else ():
        others = information - weighted[own].T @ weighted[own]
        totals.loc[unit] = np.linalg.pinv(others) @ information @ totals.loc[unit].to_numpy()
    covariance, sizes = np.zeros(information.shape), pd.Series(sampled, dtype=float).to_numpy()
    for stratum, units in totals.groupby(level=0):
        n = len(units) if sampled is None else np.broadcast_to(sizes, len(x))[strata == stratum][0]
        products, total = units.to_numpy().T @ units.to_numpy(), units.sum().to_numpy()
        covariance += products if n == 1 else (products - np.outer(total, total) / n) * n / (n - 1)
    return covariance, len(totals) - len(set(strata))


def survey_means(
    values: Any, groups: Any, weights: Any, strata: Any = None, clusters: Any = None, sampled: Any = None
) -> pd.DataFrame:
    """Return each group's `n`, weighted `mean` and `sd`, and the mean's design-based `se`, `low` and `high`.

    Give whole columns, with a missing value or group outside the subpopulation. `groups` may be None. A proportion is
    the mean of zeros and ones, and its 95% interval is on the logit scale. `sampled` is as for `survey_errors`.
    """
    rows = pd.DataFrame({"y": values, "w": weights}).astype(float)
    rows["group"], rows["stratum"] = "all" if groups is None else groups, 0 if strata is None else strata
    rows["unit"] = np.arange(len(rows)) if clusters is None else clusters
    rows["sampled"] = rows.groupby("stratum").unit.transform("nunique") if sampled is None else sampled
    rows, found = rows[rows.w > 0].dropna(), {}
    for name, own in rows.groupby("group", observed=True):
        mean = np.average(own.y, weights=own.w)
        totals = (own.w * (own.y - mean) / own.w.sum()).groupby([own.stratum, own.unit]).sum()
        squares, sums = (totals**2).groupby(level=0).sum(), totals.groupby(level=0).sum()
        n, df = own.groupby("stratum").sampled.first(), max(1, len(totals) - len(sums))
        se = np.sqrt(squares.where(n == 1, (squares - sums**2 / n) * n / (n - 1)).clip(0).sum())
        reach = np.array([-1, 1]) * stats.t.ppf(0.975, df) * se
        low, high = mean + reach
        if rows.y.isin([0, 1]).all() and 0 < mean < 1:
            low, high = stats.logistic.cdf(stats.logistic.ppf(mean) + reach / (mean * (1 - mean)))
        sd = np.sqrt(np.average((own.y - mean) ** 2, weights=own.w) * len(own) / max(1, len(own) - 1))
        found[name] = {"n": len(own), "mean": mean, "sd": sd, "se": se, "low": low, "high": high}
    return pd.DataFrame.from_dict(found, orient="index")


def imputations(
    rows: pd.DataFrame, models: dict[str, str], count: int, categories: Any = (), counts: Any = (), seed: int = 0
) -> Any:
    """Yield `count` completed copies of the rows, by chained equations. `models` gives each incomplete column's terms.

    Categories are drawn from logistic regressions and counts from overdispersed Poisson ones, refitted on a Bayesian
    bootstrap. Other numbers are drawn from a linear regression, in which the variance has the same terms as the mean.
    """
    random, gaps = np.random.default_rng(seed), {name: rows[name].isna().to_numpy() for name in models}
    coded = {name: pd.factorize(rows[name]) for name in categories}
    values = {name: np.array(coded[name][0] if name in coded else rows[name].to_numpy(float)) for name in rows}
    for name, gap in gaps.items():
        values[name][gap] = random.choice(values[name][~gap], gap.sum())

    def columns(term: list[str]) -> np.ndarray:
        own = values[term[0]][:, None]
        own = own == np.arange(1, own.max() + 1) if term[0] in coded else (own - own.mean()) / (own.std() or 1)
        return (own[:, :, None] * columns(term[1:])[:, None, :]).reshape(len(own), -1) if term[1:] else 1.0 * own

    def number(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        basis, sizes, axes = np.linalg.svd(x, full_matrices=False)
        rank = (sizes > 1e-9 * sizes[0]).sum()
        basis, new = basis[:, :rank], new @ axes[:rank].T / sizes[:rank]
        errors = (y - basis @ (y @ basis)) / np.sqrt(np.maximum(1 - (basis**2).sum(axis=1), 1e-9))
        errors *= np.sqrt((len(y) - rank) / random.chisquare(len(y) - rank))
        mean = new @ ((y + errors * random.standard_normal(len(y))) @ basis)
        return random.normal(mean, np.sqrt(np.maximum(new @ (errors**2 @ basis), np.mean(errors**2) / 10)))

    def category(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        from sklearn.linear_model import LogisticRegression

        # A light penalty keeps the fit finite where a category is predicted perfectly.
        fit = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-8).fit(x, y, random.exponential(size=len(y)))
        return (fit.predict_proba(new).cumsum(axis=1)[:, :-1] < random.random((len(new), 1))).sum(axis=1)

    def tally(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        from sklearn.linear_model import PoissonRegressor

        weights = random.exponential(size=len(y))
        fit = PoissonRegressor(alpha=1e-6, solver="newton-cholesky", tol=1e-8).fit(x, y, weights)
        excess = max(1e-6, weights @ ((y - fit.predict(x)) ** 2 - y) / (weights @ fit.predict(x) ** 2))
        return stats.nbinom.ppf(random.random(len(new)), 1 / excess, 1 / (1 + excess * fit.predict(new)))

    for copy in range(count):
        for _ in range(1 if len(models) == 1 else 3 if copy else 15):  # Cycles before each copy.
            for name, gap in gaps.items():
                x = np.hstack([np.ones((len(gap), 1)), *(columns(t.split(":")) for t in models[name].split(" + "))])
                draw = category if name in coded else tally if name in counts else number
                values[name][gap] = draw(x[~gap], values[name][~gap], x[gap])
        yield rows.assign(**{n: coded[n][1].take(values[n]) if n in coded else values[n].copy() for n in models})


def rubins_rules(fits: list[Any]) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Pool each imputation's estimates, covariance and degrees of freedom, and add the fraction of missing information.

    The degrees of freedom are Barnard and Rubin's. Several estimates get the covariance of the D1 test.
    """
    estimates = np.array([np.atleast_1d(fit[0]) for fit in fits])
    (m, k), within = estimates.shape, np.mean([np.atleast_2d(fit[1]) for fit in fits], axis=0)
    between, complete = np.atleast_2d(np.cov(estimates.T)), np.mean([fit[2] for fit in fits])
    increase = max(1e-8, (1 + 1 / m) * np.trace(np.linalg.solve(within, between)) / k)
    df = (m - 1) * (1 + 1 / increase) ** 2
    if k > 1:
        df = 4 + (k * (m - 1) - 4) * (1 + (1 - 2 / (k * (m - 1))) / increase) ** 2
    if np.isfinite(complete):
        df = 1 / (1 / df + (1 + increase) * (complete + 3) / (complete * (complete + 1)))
    return estimates.mean(axis=0), (1 + increase) * within, df, (increase + 2 / (df + 3)) / (1 + increase)
