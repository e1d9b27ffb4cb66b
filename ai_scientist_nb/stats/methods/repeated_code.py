"""The code of an analysis of variance with repeated measures: by contrast scores in Python, and by afex in R."""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import product

from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import CodeWriter, Lines, NoForm
from ai_scientist_nb.stats.formula import Term


class _Layout:
    """Which parts of the model and of the tested term lie within subjects, and how the term is tested."""

    def __init__(self, code: CodeWriter) -> None:
        self.seen = seen = code.seen
        if seen.hypothesis.robust:
            raise NoForm("no library gives robust errors for repeated measures")
        code.require_every_cell()
        self.term: Term = seen.term or ()
        self.between = [name for name in seen.formula.predictors if name not in seen.within]
        self.terms = [term for term in seen.formula.terms if set(term) <= set(self.between)]
        self.outside = tuple(name for name in self.between if name in self.term)
        one_df, hypothesis = seen.width(self.term) == 1, seen.hypothesis
        # A contrast of marginal means is a t, or for two tails and one degree of freedom an F.
        self.is_contrast = bool(hypothesis.direction or hypothesis.estimate_only if one_df else seen.weights)
        self.as_f = one_df and hypothesis.tails == 2

    def weights(self, name: str) -> list[float]:
        """Return the contrast's weights on a factor's levels, in sorted order."""
        levels, weights = self.seen.coded(name)[1], self.seen.weights
        return [weights.get(level, 0.0) for level in levels] if weights else [-1.0, 1.0]


def in_python(code: PythonCode) -> Lines:
    """Return the test of each subject's scores on the contrasts that make up the term."""
    seen, layout = code.seen, _Layout(code)
    subject, outcome = code.name(str(seen.subject)), code.name(seen.formula.outcome)
    if len(seen.formula.predictors) == 1 and not layout.is_contrast and len(seen.levels(seen.focus)) > 2:
        arguments = f'rows, dv="{outcome}", within="{code.name(seen.focus)}", subject="{subject}", correction=True'
        return [f'statistic, p = pg.rm_anova({arguments}).loc[0, ["F", "p_GG_corr"]]  # Greenhouse and Geisser.']

    def along(name: str) -> str:
        k = len(seen.levels(name))
        if name not in layout.term:
            return f"np.full({k}, 1 / {k})" if layout.is_contrast else f"np.full(({k}, 1), 1 / {k})"
        return f"np.array({code.literal(layout.weights(name))})" if layout.is_contrast else f"linalg.helmert({k}).T"

    index, columns = [subject, *map(code.name, layout.between)], list(map(code.name, seen.within))
    weights = reduce(lambda first, second: f"np.kron({first}, {second})", map(along, seen.within))
    lines = [
        f'wide = rows.pivot(index={code.literal(index)}, columns={code.literal(columns)}, values="{outcome}")',
        "wide = wide.dropna().sort_index(axis=1)  # Subjects who have every condition, with the levels in order.",
        f"# Each subject's scores for {code.terms([layout.term])}, averaged over any other factor within subjects.",
        f"scores, subjects = wide.to_numpy() @ {weights}, wide.index.to_frame(index=False)",
    ]
    return [*lines, *(_contrast(code, layout) if layout.is_contrast else _omnibus(code, layout))]


def _omnibus(code: PythonCode, layout: _Layout) -> Lines:
    larger = [term for term in layout.terms if not set(layout.outside) < set(term)]
    smaller = code.terms([term for term in larger if set(term) != set(layout.outside)]) if layout.outside else "0"
    models = f'full="{code.terms(layout.terms)}", larger="{code.terms(larger)}", smaller="{smaller}"'
    return [f"statistic, p = repeated_anova(scores, subjects, {models})  # Type II."]


def _contrast(code: PythonCode, layout: _Layout) -> Lines:
    if layout.between:

        def summed(term: Term) -> str:
            return ":".join(f"C({code.name(name)}, Sum)" for name in layout.between if name in term)

        # In sum coding, the last level's effect is minus the sum of the others'.
        parts = [[each - weights[-1] for each in weights[:-1]] for weights in map(layout.weights, layout.outside)]
        tested = code.literal(_crossed(parts))
        lines = [
            f'fit = smf.ols("scores ~ {" + ".join(map(summed, layout.terms))}", subjects).fit()',
            f'tested = fit.model.data.model_spec.slice("{summed(layout.outside) or "Intercept"}")',
            "contrast = np.zeros(len(fit.params))",
            f"contrast[tested] = {tested}  # The groups count equally.",
            *code.wald(df="fit.df_resid"),
        ]
    else:
        lines = [f"statistic, p = stats.ttest_1samp(scores, 0, alternative={code.alternative})"]
        lines += ["estimate = scores.mean()"]
    return [*lines, "statistic = statistic**2  # As F."] if layout.as_f else lines


def in_r(code: RCode) -> Lines:
    """Return the term's line of afex's table, or a contrast of marginal means from emmeans."""
    seen, layout = code.seen, _Layout(code)
    factors = code.literal([code.name(name) for name in (str(seen.subject), *seen.formula.predictors)])
    error = f"Error({code.name(str(seen.subject))} / ({' * '.join(map(code.name, seen.within))}))"
    between = [":".join(map(code.name, term)) for term in layout.terms]
    formula = f"{code.name(seen.formula.outcome)} ~ {' + '.join([*between, error])}"
    lines = [
        f"rows[{factors}] <- lapply(rows[{factors}], function(each) factor(as.integer(factor(each))))",
        f"fit <- afex::aov_car({formula}, rows, type = {2 if between else 3})",
    ]
    if not layout.is_contrast:
        term = ":".join(code.name(name) for name in (*layout.between, *seen.within) if name in layout.term)
        line = f'test <- anova(fit, correction = "GG")["{term}", ]'
        return [*lines, line, "statistic <- test$F", 'p <- test[["Pr(>F)"]]']
    weights = _crossed(map(layout.weights, reversed(layout.term)))
    lines += [
        f'means <- emmeans::emmeans(fit, {code.literal(list(map(code.name, layout.term)))}, model = "multivariate")',
        f"test <- summary(emmeans::contrast(means, list({code.literal(weights)})))  # The levels in sorted order.",
        "estimate <- test$estimate",
        "statistic <- test$t.ratio",
        code.p_value("test$df"),
    ]
    return [*lines, "statistic <- statistic^2  # As F."] if layout.as_f else lines


def _crossed(parts: Iterable[list[float]]) -> list[float]:
    """The weights on an interaction's cells, from those on each factor's levels. The last factor varies fastest."""
    return [math.prod(each) for each in product(*parts)]
