"""The code of a plan's `post_hoc`, which follows that of a linear model and defines the table `comparisons`."""

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import CodeWriter, Lines
from ai_scientist_nb.stats.directions import level_among

ABOUT = "# The marginal means are compared post hoc, with no verdict."


def comparisons(code: PythonCode | RCode) -> Lines:
    """Return the lines, if the plan asks for any."""
    if not code.seen.hypothesis.post_hoc:
        return []
    if code.seen.times is not None:
        code.differs("The study's post hoc comparisons of a series are not repeated here.")
        return []
    return _in_python(code) if isinstance(code, PythonCode) else _in_r(code)


def _control(code: CodeWriter) -> str | None:
    control = code.seen.hypothesis.control
    return control and level_among(control, code.seen.coded(code.seen.focus)[1], "control")


def _in_python(code: PythonCode) -> Lines:
    seen, cluster = code.seen, code.seen.hypothesis.named("cluster")
    factors = [code.name(name) for name in seen.term or ()]
    options = code.literal("holm" if factors[1:] else seen.hypothesis.post_hoc)
    if control := _control(code):
        options += f", control={code.level(seen.focus, control)}"
    if cluster or seen.hypothesis.robust:
        options += f", errors=lambda pair: robust_errors(fit, pair{f', {code.column(cluster)}' if cluster else ''})"
    return [ABOUT, f"comparisons = post_hoc(fit, rows, {code.literal(factors)}, {options})"]


def _in_r(code: RCode) -> Lines:
    seen, control = code.seen, _control(code)
    factors, errors = " | ".join(map(code.name, seen.term or ())), ""
    if seen.hypothesis.robust or seen.hypothesis.named("cluster"):
        errors = ", vcov. = as.matrix(covariance)"
        code.differs("In the post hoc comparisons, emmeans takes the residual degrees of freedom.")
    pairs, adjust = 'emmeans::contrast(means, "pairwise")', "holm" if "|" in factors else "tukey"
    if control:
        pairs = f'emmeans::contrast(means, "trt.vs.ctrl", ref = {seen.coded(seen.focus)[1].index(control) + 1})'
        adjust = "mvt"
    return [
        ABOUT,
        f"means <- suppressMessages(emmeans::emmeans(fit, ~ {factors}{errors}))",
        f'comparisons <- summary({pairs}, by = NULL, adjust = "{adjust}")',
    ]
