"""The Python and R of an imputed analysis: the method's own lines, in a loop over the completed tables."""

import math
from collections.abc import Iterator
from typing import Any

from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.imputation_model import ImputationModel
from ai_scientist_nb.stats.methods.registry import method_of

R_NUMBERS = """mice.impute.spread <- function(y, ry, x, wy = !ry, ...) {  # "norm", with unequal variances.
  x <- cbind(1, as.matrix(x))
  known <- qr(x[ry, , drop = FALSE])
  predicted <- function(values) drop(x[wy, , drop = FALSE] %*% replace(b <- qr.coef(known, values), is.na(b), 0))
  df <- sum(ry) - known$rank
  errors <- qr.resid(known, y[ry]) / sqrt(pmax(1 - hat(known), 1e-9)) * sqrt(df / rchisq(1, df))
  rnorm(sum(wy), predicted(y[ry] + errors * rnorm(sum(ry))), sqrt(pmax(predicted(errors^2), mean(errors^2) / 10)))
}"""
R_COUNTS = """mice.impute.counts <- function(y, ry, x, wy = !ry, ...) {  # Overdispersed Poisson, bootstrapped.
  x <- cbind(1, as.matrix(x))
  w <- rexp(sum(ry))
  fit <- glm.fit(x[ry, , drop = FALSE], y[ry], w, family = quasipoisson())
  excess <- max(1e-6, sum(w * ((y[ry] - fitted(fit))^2 - y[ry])) / sum(w * fitted(fit)^2))
  rnbinom(sum(wy), 1 / excess, mu = exp(x[wy, , drop = FALSE] %*% replace(coef(fit), is.na(coef(fit)), 0)))
}"""


class _KeptInPython(PythonCode):
    """Has a method return its estimates, their covariance and degrees of freedom, where it would test them."""

    @property
    def is_single(self) -> bool:
        return True  # So that no method turns to a comparison of two models.

    def contrast(self, *args: Any, **options: Any) -> Lines:
        return PythonCode(self.seen, self.table, self.standalone).contrast(*args, **options)

    def wald(
        self, coefficients: str = "fit.params", covariance: str = "fit.cov_params()", df: str | None = None
    ) -> Lines:
        if df == "df" and not self.seen.is_one_comparison:
            df = "df - len(contrast) + 1"  # From Hotelling's, to those of F.
        variance = f"contrast @ np.asarray({covariance}) @ contrast.T"
        return [f"return contrast @ {coefficients}, {variance}, {df or 'np.inf'}"]


class _KeptInR(RCode):
    """The same in R."""

    @property
    def is_single(self) -> bool:
        return True

    def contrast(self, *args: Any, **options: Any) -> Lines:
        return RCode(self.seen, self.table).contrast(*args, **options)

    def wald(self, coefficients: str = "coef(fit)", covariance: str = "vcov(fit)", df: str | None = None) -> Lines:
        variance = f"rbind(contrast) %*% {covariance} %*% t(rbind(contrast))"
        return [f"fits[[i]] <- list(q = drop(contrast %*% {coefficients}), u = {variance}, df = {df or 'Inf'})"]


def rows_in(code: PythonCode | RCode, condition: str | None) -> Iterator[str]:
    """Yield the lines that make `rows`: the selected ones, with their missing values."""
    seen, columns = code.seen, list(ImputationModel(code.seen).rows)
    plain = code.literal([code.name(name) for name in columns])
    if isinstance(code, PythonCode):
        yield f"rows = table.loc[{condition or ':'}, {code.literal(columns)}]"
        rename = f"rows = rows.set_axis({plain}, axis=1)"
        coded = "{0} = ({0} == {1}).astype(float).where({0}.notna())"
    else:
        yield f"rows <- table[{f'which({condition})' if condition else ''}, {code.literal(columns)}]"
        rename, coded = f"names(rows) <- {plain}", "{0} <- as.numeric({0} == {1})"
    if any(name != code.name(name) for name in columns):
        yield rename
    if seen.event:
        yield coded.format(code.outcome, code.level(seen.formula.outcome, seen.event))


def in_python(code: PythonCode) -> Lines:
    """Return the lines that impute `rows`, fit each copy, and pool the fits."""
    seen, model = code.seen, ImputationModel(code.seen)
    lines = []
    if status := seen.formula.status:
        ended = f"({code.column(status)} == {code.level(status, str(seen.ending))})"
        lines.append(f'steps = {ended} / {code.outcome}.rank(method="max", ascending=False)')
        lines.append(f'rows["{model.added}"] = {code.outcome}.map(steps.groupby({code.outcome}).sum().cumsum())')
    elif exposure := seen.formula.exposure:
        lines.append(f'rows["{model.added}"] = np.log({code.column(exposure)})')
    kinds = {"categories": model.categories, "counts": model.counts}
    options = "".join(f", {kind}={code.literal(list(map(code.name, own)))}" for kind, own in kinds.items() if own)
    fitting = method_of(seen.test).python(_KeptInPython(seen, code.table, code.standalone))
    lines += [
        "models = {  # What each incomplete column is drawn from.",
        *(f'    "{name}": "{terms}",' for name, terms in model.models(code.names).items()),
        "}",
        "def fitted(rows):",
        *(f"    {line}" for line in "\n".join(fitting).split("\n")),
        f"fits = [fitted(each) for each in imputations(rows, models, {model.count}{options}, seed=0)]",
        "tested, covariance, df, missing_information = rubins_rules(fits)",
    ]
    if not seen.formula.terms:
        return [*lines, *code.contrast(), *code.wald("tested", "covariance", "df")]
    if code.is_single:
        return [*lines, "estimate = tested[0]", "statistic = estimate / np.sqrt(covariance[0, 0])", code.p_value("df")]
    d1 = "statistic = tested @ np.linalg.solve(covariance, tested) / len(tested)  # The D1 test."
    return [*lines, d1, "p = stats.f.sf(statistic, len(tested), df)"]


def in_r(code: RCode) -> Lines:
    """Return the same with mice, whose random numbers are others."""
    seen, model = code.seen, ImputationModel(code.seen)
    code.differs(_tolerance(model))
    methods = {code.name(name): _r_method(model, name) for name in model.terms}
    lines = [text for method, text in (("spread", R_NUMBERS), ("counts", R_COUNTS)) if method in methods.values()]
    if status := seen.formula.status:
        ended = f"{code.column(status)} == {code.level(status, str(seen.ending))}"
        lines.append(f"rows${model.added} <- mice::nelsonaalen(data.frame(t = {code.outcome}, d = {ended}), t, d)")
    elif exposure := seen.formula.exposure:
        lines.append(f"rows${model.added} <- log({code.column(exposure)})")
    lines += [f"{code.column(name)} <- factor({code.column(name)})" for name in model.categories]
    numbers = [code.column(name) for name in model.categories if is_numeric_dtype(model.rows[name])]
    fitting = [f"{column} <- as.numeric(as.character({column}))" for column in numbers]
    fitting += method_of(seen.test).r(_KeptInR(seen, code.table))
    formulas = ", ".join(f"{name} = {name} ~ {terms}" for name, terms in model.models(code.names).items())
    how = ", ".join(f'{name} = "{method}"' for name, method in methods.items())
    lines += [
        f"m <- {model.count}",
        f"formulas <- list({formulas})  # What each incomplete column is drawn from.",
        f"imputed <- mice::mice(rows, m, c({how}), formulas = formulas, maxit = {5 if len(methods) > 1 else 1}, "
        "seed = 1, printFlag = FALSE)",
        "fits <- list()",
        "for (i in seq_len(m)) {",
        "  rows <- mice::complete(imputed, i)",
        *(f"  {line}" for line in "\n".join(fitting).split("\n")),
        "}",
        'complete <- mean(sapply(fits, "[[", "df"))',
    ]
    return lines + (_r_single(code) if code.is_single else _r_joint())


def _r_method(model: ImputationModel, name: str) -> str:
    if name in model.categories:
        return "logreg" if model.rows[name].nunique() == 2 else "polyreg"
    return "counts" if name in model.counts else "spread"


def _r_single(code: RCode) -> Lines:
    pooled = 'pooled <- mice::pool.scalar(sapply(fits, "[[", "q"), sapply(fits, "[[", "u"), min(complete, 1e9) + 1)'
    if not code.seen.formula.terms:
        return [pooled, *code.wald("pooled$qbar", "as.matrix(pooled$t)", "pooled$df")]
    return [pooled, "estimate <- pooled$qbar", "statistic <- estimate / sqrt(pooled$t)", code.p_value("pooled$df")]


def _r_joint() -> Lines:
    return [
        'each <- sapply(fits, "[[", "q")  # The D1 test, with Barnard and Rubin\'s limit on its degrees of freedom.',
        "k <- nrow(each)",
        'within <- Reduce("+", lapply(fits, "[[", "u")) / m',
        "increase <- (1 + 1 / m) * sum(diag(solve(within, cov(t(each))))) / k",
        "statistic <- sum(rowMeans(each) * solve(within, rowMeans(each))) / (k * (1 + increase))",
        "df <- 4 + (k * (m - 1) - 4) * (1 + (1 - 2 / (k * (m - 1))) / increase)^2",
        "df <- 1 / (1 / df + (1 + increase) * (1 + 2 / (complete + 1)) / complete)",
        "p <- pf(statistic, k, df, lower.tail = FALSE)",
    ]


def _tolerance(model: ImputationModel) -> str:
    """Four Monte Carlo errors of the difference between two runs, were an incomplete row to hold no information."""
    share = model.seen.rows_missing / len(model.rows)
    errors, stretch = 4 * math.sqrt(2 * share / model.count), 4 * share / math.sqrt(model.count)
    return (
        f"R draws other imputations. Expect the estimate within {errors:.2f} standard errors of the study's, "
        f"and t, or the root of F, within that plus {stretch:.0%}."
    )
