"""The Python and the R of nonlinear least squares."""

import numpy as np

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines, NoForm
from ai_scientist_nb.stats.fitted_curves import FittedCurves, group_column
from ai_scientist_nb.stats.model_frame import CannotTest, Observations


def in_python(code: PythonCode) -> Lines:
    """Return the fit of the curves, and the test of their parameters."""
    seen, model = code.seen, _for_code(code.seen)
    names, group = model.curve.parameters, group_column(seen)
    body = model.curve.spelt(lambda name: name if name in names else code.column(name), "np.")
    levels = code.literal([code.value(group, level) for level in model.levels]) if group else ""
    lines = [
        f"group = pd.Categorical({code.predictor}, {levels}).codes" if group else "group = np.zeros(len(rows), int)",
        "def residuals(values, group):",
        f"    [{', '.join(names)}] = values.reshape(-1, {len(names)})[group].T",
        f"    return {code.outcome} - ({body})",
        'options = {"jac": "3-point", "x_scale": "jac", "xtol": 1e-14, "ftol": 1e-14, "gtol": None}',
        f"start = {code.literal(_rounded(model.values))}  # Each group's parameters in turn, near the best values.",
        "fit = optimize.least_squares(residuals, start, args=[group], **options)",
        "df = len(rows) - len(fit.x)",
    ]
    if group and not (seen.hypothesis.parameter or seen.hypothesis.robust) and len(model.tested_rows()) > 1:
        return [
            *lines,
            f"start = {code.literal(_rounded(FittedCurves.of(seen, pooled=True).values))}",
            "shared = optimize.least_squares(residuals, start, args=[0 * group], **options)  # One curve for all.",
            "statistic = (shared.cost / fit.cost - 1) * df / (len(fit.x) - len(shared.x))",
            "p = stats.f.sf(statistic, len(fit.x) - len(shared.x), df)",
        ]
    lines.append("pull = np.linalg.solve(fit.jac.T @ fit.jac, fit.jac.T)")
    if seen.hypothesis.robust:
        lines.append("covariance = pull * (fit.fun / (1 - np.sum(fit.jac * pull.T, axis=1))) ** 2 @ pull.T  # HC3.")
    else:
        lines.append("covariance = pull @ pull.T * np.sum(fit.fun**2) / df")
    rows = model.tested_rows()
    lines.append(f"contrast = np.array({code.literal(rows.tolist())})  # {_about(seen)}")
    if len(rows) > 1:
        return [
            *lines,
            "tested = contrast @ fit.x",
            "statistic = tested @ np.linalg.solve(contrast @ covariance @ contrast.T, tested) / len(tested)",
            "p = stats.f.sf(statistic, len(tested), df)",
        ]
    statistic = f"statistic = {_beyond_null(code)} / np.sqrt(contrast[0] @ covariance @ contrast[0])"
    return [*lines, "estimate = contrast[0] @ fit.x", statistic, code.p_value("df")]


def in_r(code: RCode) -> Lines:
    """Return the same in R."""
    seen, model = code.seen, _for_code(code.seen)
    names, group = model.curve.parameters, group_column(seen)
    if set(names) & set(code.names.values()) or (
        "group" in code.names.values() and code.name(str(group or seen.focus)) != "group"
    ):
        raise NoForm("a column has the name of a parameter, or of the groups")

    def fitted(curves: FittedCurves) -> str:
        index = "[group]" if len(curves.values) > 1 else ""
        body = model.curve.spelt(lambda name: name + index if name in names else code.name(name), power="^")
        start = ", ".join(f"{n} = {code.literal(_rounded(v))}" for n, v in zip(names, curves.values.T, strict=True))
        control = "nls.control(tol = 1e-6, warnOnly = TRUE)"
        return f"nls({code.name(seen.formula.outcome)} ~ {body}, rows, list({start}), {control})"

    levels = code.literal([code.value(group, level) for level in model.levels]) if group else ""
    lines = [f"rows$group <- match({code.predictor}, {levels})"] if group else []
    lines += ["# It starts near the best values.", f"fit <- {fitted(model)}", "df <- df.residual(fit)"]
    rows = model.tested_rows()
    if group and not (seen.hypothesis.parameter or seen.hypothesis.robust) and len(rows) > 1:
        shared = f"shared <- {fitted(FittedCurves.of(seen, pooled=True))}  # One curve for all."
        return [*lines, shared, "test <- anova(shared, fit)", "statistic <- test[2, 5]", "p <- test[2, 6]"]
    if seen.hypothesis.robust:
        lines += [
            "slopes <- as.matrix(fit$m$gradient())",
            "pull <- slopes %*% solve(crossprod(slopes))",
            "covariance <- crossprod(pull * c(residuals(fit)) / (1 - rowSums(slopes * pull)))  # HC3.",
        ]
    else:
        lines.append("covariance <- vcov(fit)")
    by_parameter = rows.reshape(len(rows), *model.values.shape).mT.reshape(rows.shape)
    lines.append(f"contrast <- rbind({', '.join(map(code.literal, by_parameter.tolist()))})  # {_about(seen)}")
    lines += ["tested <- drop(contrast %*% coef(fit))", "spread <- contrast %*% covariance %*% t(contrast)"]
    if len(rows) > 1:
        statistic = "statistic <- sum(tested * solve(spread, tested)) / length(tested)"
        return [*lines, statistic, "p <- pf(statistic, length(tested), df, lower.tail = FALSE)"]
    return [
        *lines,
        "estimate <- tested",
        f"statistic <- {_beyond_null(code)} / sqrt(drop(spread))",
        code.p_value("df"),
    ]


def _for_code(seen: Observations) -> FittedCurves:
    try:
        with np.errstate(all="ignore"):
            return FittedCurves.of(seen)
    except CannotTest as error:
        raise NoForm(str(error)) from error


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values.ravel()]


def _about(seen: Observations) -> str:
    what = seen.hypothesis.parameter or "every parameter"
    return f"Compare {what} between the groups." if group_column(seen) else f"Pick {what}."


def _beyond_null(code: PythonCode | RCode) -> str:
    return f"(estimate - {code.literal(mu)})" if (mu := code.seen.hypothesis.mu) else "estimate"
