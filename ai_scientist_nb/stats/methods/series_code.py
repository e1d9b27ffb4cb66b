"""The Python and the R of a regression on a series in time."""

from collections.abc import Callable

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import CodeWriter, Lines
from ai_scientist_nb.stats.matrix import SLOPE_CHANGE, TREND, ModelMatrix
from ai_scientist_nb.stats.model_frame import Observations

SINCE = "# The time since the first row after the interruption, and zero before it."


def model_in_python(code: PythonCode, of_slope: bool = False) -> Lines:
    """Define `times`, the ordinary `fit` with any trend, and `contrast`, which `of_slope` is of its change."""
    times = code.column(name) if (name := str(code.seen.hypothesis.time)) in code.names else "np.arange(len(rows))"
    lines = [f"times = pd.Series({times}, rows.index)", 'rows["elapsed"] = times - times.iloc[0]']
    if code.seen.method.is_interrupted:
        start = f"times[{code.predictor} != {code.predictor}.iloc[0]].min()"
        lines += [SINCE, f'rows["slope_change"] = (times - {start}).clip(lower=0)']
    lines.append(f'fit = smf.ols("{_formula(code)}", rows).fit()')
    if of_slope:
        sign, about = _of_slope(code)
        return [*lines, about, "contrast = pd.Series(0.0, fit.params.index)", f'contrast["slope_change"] = {sign}']
    return [*lines, *code.contrast()]


def model_in_r(code: RCode, of_slope: bool = False) -> Lines:
    """Return the same in R."""
    times = code.column(name) if (name := str(code.seen.hypothesis.time)) in code.names else "seq_len(nrow(rows))"
    lines = [f"times <- {times}", "rows$elapsed <- times - times[1]"]
    if code.seen.method.is_interrupted:
        lines += [SINCE, f"rows$slope_change <- pmax(0, times - min(times[{code.predictor} != {code.predictor}[1]]))"]
    lines.append(f"fit <- lm({_formula(code)}, rows)")
    if of_slope:
        sign, about = _of_slope(code)
        return [*lines, about, "contrast <- 0 * coef(fit)", f'contrast["slope_change"] <- {sign}']
    return [*lines, *code.contrast()]


def in_python(code: PythonCode, of_slope: bool = False) -> Lines:
    """Return the test with autoregressive errors."""
    robust = ", robust=True" if code.seen.hypothesis.robust else ""
    return [
        *model_in_python(code, of_slope),
        "# Autoregressive errors, at the most cautious autocorrelation that the data allow.",
        f"coefficients, covariance, df = series_errors(fit, contrast, times{robust})",
        *code.wald("coefficients", "covariance", "df"),
    ]


def in_r(code: RCode, chosen: Callable[[], dict[str, float]], of_slope: bool = False) -> Lines:
    """Return the same in R, given the autocorrelation, lags and estimator that the study has `chosen`."""
    lines, extra = model_in_r(code, of_slope), chosen()
    lags, fit = int(extra["lags"]) - 1, "whitened <- lm(both[, 1] ~ 0 + both[, -1])"
    if code.seen.hypothesis.robust:
        code.differs("The study widens this standard error if the variances are unequal, and this code does not.")
    lines += [
        "# Prais and Winsten's transformation, with the cautious autocorrelation that the study chose.",
        f"carried <- {code.literal(extra['autocorrelation'])}^(diff(times) / median(diff(times)))",
        f"both <- cbind({code.outcome}, model.matrix(fit))",
        "both[-1, ] <- (both[-1, ] - carried * both[-nrow(both), ]) / sqrt(1 - carried^2)",
        fit,
    ]
    if lags:
        lines += [
            "# Then what still carries over at longer lags is taken out.",
            f"weights <- ar.yw(residuals(whitened), aic = FALSE, order.max = {lags})$ar",
            f"both <- stats::filter(both, c(1, -weights), sides = 1)[-seq_len({lags}), ]",
            fit,
        ]
    if extra["generalised"]:
        return [*lines, *code.wald("coef(whitened)", "vcov(whitened)", "df.residual(whitened)")]
    longer = 'pull <- apply(pull, 2, function(each) stats::filter(rev(each), weights, "recursive"))'
    return [
        *lines,
        "# The ordinary estimate, with its variance under those errors. Each shock reaches all later rows.",
        "pull <- model.matrix(fit) %*% summary(fit)$cov.unscaled",
        "for (i in rev(seq_along(carried))) pull[i, ] <- pull[i, ] + carried[i] * pull[i + 1, ]",
        "pull <- pull * c(1, sqrt(1 - carried^2))",
        *([longer] if lags else []),
        "covariance <- sigma(whitened)^2 * crossprod(pull)",
        *code.wald(covariance="covariance", df="df.residual(whitened)"),
    ]


def _formula(code: CodeWriter) -> str:
    names = ModelMatrix.of(code.seen, code.seen.formula.terms).names
    added = [column for name, column in ((TREND, "elapsed"), (SLOPE_CHANGE, "slope_change")) if name in names]
    return " + ".join([code.formula(), *added])


def slope_sign(seen: Observations) -> int:
    """Return 1 if the plan takes the later trend minus the earlier, and -1 if it compares them the other way round."""
    codes, levels = seen.coded(seen.focus)
    return 1 if levels[codes[-1]] == seen.levels(seen.focus)[0] else -1


def _of_slope(code: CodeWriter) -> tuple[int, str]:
    first, second = (code.level(code.seen.focus, level) for level in code.seen.levels(code.seen.focus))
    return slope_sign(code.seen), f"# Test the trend in {first} minus that in {second}."
