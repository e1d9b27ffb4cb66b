"""The Python and R of a design-based analysis."""

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.survey import FAMILIES, is_between_few_units

R_FAMILIES = {"numbers": "gaussian", "events": "quasibinomial", "counts": "quasipoisson"}
ADJUSTED = "# Korn and Graubard's adjusted Wald test."
R_LEVERAGE = [
    "# The predictor differs only between a few units, so Mancl and DeRouen's correction is added to svyglm's errors.",
    "weighted <- model.matrix(fit) * sqrt(fit$weights)",
    "scores <- weighted * sqrt(fit$weights) * fit$residuals",
    "for (own in split(seq_len(nrow(scores)), design$cluster[, 1], drop = TRUE)) {",
    "  others <- crossprod(weighted[-own, , drop = FALSE])",
    "  scores[own, ] <- scores[own, , drop = FALSE] %*% MASS::ginv(others, tol = 1e-15)",
    "}",
    "fit$cov.unscaled[] <- survey::svyrecvar(scores, design$cluster, design$strata, design$fpc)",
]


def in_python(code: PythonCode) -> Lines:
    """Return the lines that test `rows` as a domain of the sample in `table`."""
    seen, exposure = code.seen, code.seen.formula.exposure
    options = f"family=sm.families.{FAMILIES[seen.method.outcome]}(), var_weights=weights"
    options += f", exposure={code.column(exposure)}" if exposure else ""
    lines, design = design_in_python(code)
    design += ", leverage=True" if is_between_few_units(seen) else ""
    lines += [
        f'fit = smf.glm("{code.formula()}", rows, {options}).fit(tol=1e-11)',
        f"covariance, df = survey_errors(fit, {design})  # Taylor linearisation.",
        *code.contrast(),
    ]
    if code.is_single:
        return [*lines, *code.wald(covariance="covariance", df="df + 1 - len(fit.params)")]
    return [
        *lines,
        "tested, q = contrast @ fit.params, len(contrast)",
        "wald = tested @ np.linalg.solve(contrast @ covariance @ contrast.T, tested)",
        f"statistic = wald * (df - q + 1) / (df * q)  {ADJUSTED}",
        "p = stats.f.sf(statistic, q, df - q + 1)",
    ]


def design_in_python(code: PythonCode) -> tuple[Lines, str]:
    """Return the lines that define `weights` and `sampled`, and the arguments that give a recipe the design."""
    survey = code.seen.hypothesis.survey
    assert survey
    strata, cluster, weights = survey.named("strata"), survey.named("cluster"), code.column(survey.weights)
    units = f"[{code.literal(cluster)}].nunique()" if cluster else ".size()"
    if survey.sampled:
        sampled = code.column(survey.sampled)
    elif strata:
        sampled = f"{code.column(strata)}.map(table.groupby({code.literal(strata)}){units})"
    else:
        sampled = f"table{units}" if cluster else "len(table)"
    lines = [
        f"rows = rows[{weights} > 0]",
        f"weights = {weights} / {weights}.mean()",
        "# The rows are a domain: every unit of the whole sample counts, even one that has none of them.",
        f"sampled = {sampled}",
    ]
    given = [f"{key}={code.column(name)}" for key, name in (("strata", strata), ("clusters", cluster)) if name]
    return lines, ", ".join([*given, "sampled=sampled"])


def in_r(code: RCode) -> Lines:
    """Return the same in R."""
    seen, survey, exposure = code.seen, code.seen.hypothesis.survey, code.seen.formula.exposure
    assert survey
    strata, cluster = survey.named("strata"), survey.named("cluster")
    parts = [f"ids = table[{code.literal(cluster)}]" if cluster else "ids = ~1"]
    parts += [f"strata = table[{code.literal(strata)}]"] if strata else []
    formula = code.formula() + (f" + offset(log({code.name(exposure)}))" if exposure else "")
    lines = [
        'options(survey.lonely.psu = "adjust")  # A stratum\'s only unit is compared with the mean of all.',
        f"rows <- rows[{code.column(survey.weights)} > 0, , drop = FALSE]",
        f"weights <- pmax(table[[{code.literal(survey.weights)}]], 0, na.rm = TRUE)",
        f"design <- survey::svydesign({', '.join(parts)}, weights = weights, nest = TRUE, data = table)",
        "design <- design[match(rownames(rows), rownames(table)), ]  # A domain, as subset() makes one.",
        "design$variables <- rows",
    ]
    if survey.sampled:
        lines.append(f"design$fpc$sampsize[, 1] <- {code.column(survey.sampled)}  # With the units that were excluded.")
    family = R_FAMILIES[seen.method.outcome]
    lines += [
        f"fit <- survey::svyglm({formula}, design, family = {family}(), epsilon = 1e-13, maxit = 100)",
        "df <- survey::degf(design)",
        *(R_LEVERAGE if is_between_few_units(seen) else []),
        *code.contrast(covariance="fit$naive.cov"),
    ]
    if code.is_single:
        return [*lines, *code.wald(df="df + 1 - length(coef(fit))")]
    return [
        *lines,
        "tested <- drop(contrast %*% coef(fit))",
        "wald <- sum(tested * solve(contrast %*% vcov(fit) %*% t(contrast), tested))",
        f"statistic <- wald * (df - length(tested) + 1) / (df * length(tested))  {ADJUSTED}",
        "p <- pf(statistic, length(tested), df - length(tested) + 1, lower.tail = FALSE)",
    ]
