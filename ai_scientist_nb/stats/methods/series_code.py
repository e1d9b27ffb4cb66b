"""A script's regression on a series, given the autocorrelation and the number of lags that the study chose."""

from collections.abc import Callable

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import CodeWriter, Lines, NoForm
from ai_scientist_nb.stats.matrix import TREND, ModelMatrix

Chosen = Callable[[], dict[str, float]]
WHITENING = "# Prais and Winsten's transformation, with the cautious autocorrelation that the study chose."
LONGER = "# Then what still carries over at longer lags is taken out."


def _parts(code: CodeWriter, chosen: Chosen, row_order: str) -> tuple[str, str, str, int]:
    """The times, the formula with any trend, the autocorrelation, and the number of further lags."""
    seen = code.seen
    if not code.standalone or seen.hypothesis.robust or seen.hypothesis.named("cluster"):
        raise NoForm("no library allows for the uncertainty of a series' autocorrelation as this model does")
    times = code.column(str(seen.hypothesis.time)) if seen.hypothesis.time in code.names else row_order
    formula, extra = code.formula(), chosen()
    if TREND in ModelMatrix.of(seen, seen.formula.terms).names:
        formula += f" + {code.names.get(str(seen.hypothesis.time), row_order)}"
    return times, formula, code.literal(extra["autocorrelation"]), int(extra["lags"]) - 1


def in_python(code: PythonCode, chosen: Chosen) -> Lines:
    """Return least squares on the rows without their carry-over. `chosen` gives the fit's choices."""
    times, formula, correlation, lags = _parts(code, chosen, "np.arange(len(rows))")
    fit = "fit = sm.OLS(both[:, -1], pd.DataFrame(both[:, :-1], columns=model.exog_names)).fit()"
    lines = [
        f'model = smf.ols("{formula}", rows)',
        WHITENING,
        f"both, gaps = np.c_[model.exog, model.endog], np.diff({times})[:, None]",
        f"carried = {correlation} ** (gaps / np.median(gaps))",
        "both = np.r_[both[:1], (both[1:] - carried * both[:-1]) / np.sqrt(1 - carried**2)]",
        fit,
    ]
    if lags:
        lines += [
            LONGER,
            f"weights = sm.tsa.stattools.levinson_durbin(fit.resid, {lags})[1]",
            f"both = both[{lags}:] - sum(each * both[{lags} - lag : -lag] for lag, each in enumerate(weights, 1))",
            fit,
        ]
    return [*lines, *code.contrast(), *code.wald(df="fit.df_resid")]


def in_r(code: RCode, chosen: Chosen) -> Lines:
    """Return the same in R."""
    times, formula, correlation, lags = _parts(code, chosen, "seq_len(nrow(rows))")
    fit = "fit <- lm(both[, 1] ~ 0 + both[, -1])"
    lines = [
        f"both <- cbind({code.outcome}, model.matrix({formula}, rows))",
        WHITENING,
        f"gaps <- diff({times})",
        f"carried <- {correlation}^(gaps / median(gaps))",
        "both[-1, ] <- (both[-1, ] - carried * both[-nrow(both), ]) / sqrt(1 - carried^2)",
        "coefficient_names <- colnames(both)[-1]",
        fit,
    ]
    if lags:
        weights = f"weights <- ar.yw(residuals(fit), aic = FALSE, order.max = {lags})$ar"
        lines += [LONGER, weights, f"both <- stats::filter(both, c(1, -weights), sides = 1)[-seq_len({lags}), ]", fit]
    lines += ["beta <- setNames(coef(fit), coefficient_names)"]
    return [*lines, *code.contrast("beta"), *code.wald("beta", df="df.residual(fit)")]
