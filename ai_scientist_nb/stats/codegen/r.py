"""The shared parts of a test's R code."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ai_scientist_nb.stats.codegen.filters import FilterSyntax
from ai_scientist_nb.stats.codegen.writer import CodeWriter, Lines

ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
# By the kind of outcome: the link, and its inverse.
LINKS = {"counts": ("log({})", "exp({})"), "events": ("qlogis({})", "plogis({})")}
LINKS["trials"] = LINKS["events"]


def r_literal(value: Any) -> str:
    """Return text, a number or a list of them as R source on one line. It is ASCII, and so reads alike anywhere."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(r_literal, value))})"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0") if math.isfinite(value) else repr(value).replace("inf", "Inf")
    spelt = (ESCAPES.get(each) or (each if " " <= each <= "~" else f"\\U{{{ord(each):x}}}") for each in str(value))
    return f'"{"".join(spelt)}"'


class RCode(CodeWriter):
    """Writes R. A method's lines name the package of each function that is not R's own, as in `car::Anova`."""

    rounding = "round"

    def literal(self, value: Any) -> str:
        return r_literal(value)

    def column(self, name: str) -> str:
        return f"rows${self.name(name)}"

    @property
    def alternative(self) -> str:
        return self.literal(self.seen.alternative.replace("-", "."))

    def condition(self, where: str) -> str:
        """Return a filter as a condition on `table`."""
        syntax = FilterSyntax(self.literal, "table[[{}]]", "is.na({})", "!is.na({})", "{} %in% {}", "!{} %in% {}")
        return syntax.condition(where, self.table)

    def rows(self, condition: str | None) -> Iterator[str]:
        """Yield the lines that make `rows` from the rows of `table` that meet a condition."""
        seen, which = self.seen, f"which({condition})" if condition else ""
        yield f"rows <- na.omit(table[{which}, {self.literal(self.read)}, drop = FALSE])"
        if any(name != self.name(name) for name in self.read):
            yield f"names(rows) <- {self._list(self.read)}"
        if weights := seen.hypothesis.named("weights"):
            yield f"rows <- rows[rep(seq_len(nrow(rows)), {self.column(weights)}), ]  # One row for each case."
            yield f"{self.column(weights)} <- NULL"
        for unit, parts in self.units.items():
            yield f'{self.column(unit)} <- paste({", ".join(map(self.column, parts))}, sep = "\\r")'
        if self.compared:
            yield f"rows <- rows[{self.predictor} %in% {self.literal(self.compared)}, ]"
        for name in seen.formula.measures if seen.event else ():
            yield f"{self.column(name)} <- as.numeric({self.column(name)} == {self.level(name, str(seen.event))})"
        if (time := seen.hypothesis.named("time")) in self.names:
            if self.has_dates:
                times = self.column(str(time))
                yield f"{times} <- as.numeric(as.Date({times}))"
            yield f"rows <- rows[order({self.column(str(time))}), ]"
        if len(seen.frame) < seen.rows and self.averaged:
            keys = self._list([name for name in seen.frame if name not in self.averaged])
            yield "# A subject counts once in each cell, by the mean of their rows."
            yield f"rows <- aggregate(rows[{self._list(self.averaged)}], rows[{keys}], mean)"
        elif len(seen.frame) < seen.rows:
            yield "rows <- unique(rows)  # A subject's answer counts once."

    def groups(self) -> Lines:
        """Define `first` and `second`, the outcome in the two groups that are compared."""
        seen = self.seen
        return [
            f"{group} <- {self.outcome}[{self.predictor} == {self.level(seen.focus, level)}]"
            for group, level in zip(("first", "second"), seen.levels(seen.focus), strict=False)
        ]

    def wide(self) -> str:
        """Define `wide`, with a column for each level and a row for each subject who has them all."""
        keys = self._list([str(self.seen.subject), self.seen.focus])
        return f"wide <- na.omit(tapply({self.outcome}, rows[{keys}], mean))"

    def label(self, column: str, level: str) -> str:
        """Return a level as the text by which R names it in a table."""
        value = self.value(column, level)
        return self.literal(value) if isinstance(value, str) else f"as.character({self.literal(value)})"

    def pairs(self) -> Lines:
        """Define `first` and `second`, the two measurements of each subject."""
        seen = self.seen
        assert seen.contrast
        if seen.formula.baseline:
            return [f"first <- {self.column(seen.contrast[0])}", f"second <- {self.column(seen.contrast[1])}"]
        first, second = (self.label(seen.focus, level) for level in seen.contrast)
        return [self.wide(), f"first <- wide[, {first}]", f"second <- wide[, {second}]"]

    def contrast(self, coefficients: str = "coef(fit)", covariance: str = "vcov(fit)", jointly: bool = False) -> Lines:
        if not self.seen.formula.terms:
            return ["contrast <- 1  # The intercept."]
        if self.is_single and not jointly:
            weights = [f"contrast[{name}] <- {weight}" for name, weight in self._weights()]
            return [self._about_contrast(jointly), f"contrast <- 0 * {coefficients}", *weights]
        picked = f"diag(length({coefficients}))[names({coefficients}) %in% c({{}}), , drop = FALSE]"
        lines = [self._about_contrast(jointly), f"contrast <- {picked.format(self._coefficients(self.tested))}"]
        if self.higher:
            lines += [
                "# Type II: as they would be without the interactions that contain them.",
                f"higher <- {picked.format(self._coefficients(self.higher))}",
                f"shared <- as.matrix({covariance}) %*% t(higher)",
                "contrast <- contrast - contrast %*% shared %*% solve(higher %*% shared, higher)",
            ]
        return lines

    def wald(self, coefficients: str = "coef(fit)", covariance: str = "vcov(fit)", df: str | None = None) -> Lines:
        """Define `statistic` and `p` from `contrast`: a z or chi-square or, with `df`, a t or F."""
        if not self.seen.formula.terms:
            link, back = LINKS.get(self.seen.method.outcome, ("{}", "{}"))
            tested = f"statistic <- ({coefficients} - {link.format(self.null)}) / sqrt({covariance}[1, 1])"
            lines = [f"estimate <- {back.format(coefficients)}"]
            return [*lines, tested, self.p_value(df)] if self.null else lines
        if self.is_single:
            return [
                f"estimate <- sum(contrast * {coefficients})",
                f"statistic <- estimate / sqrt(drop(contrast %*% {covariance} %*% contrast))",
                self.p_value(df),
            ]
        chi2 = f"sum(tested * solve(contrast %*% {covariance} %*% t(contrast), tested))"
        law = f"pf(statistic, length(tested), {df}" if df else "pchisq(statistic, length(tested)"
        return [
            f"tested <- drop(contrast %*% {coefficients})",
            f"statistic <- {chi2} / length(tested)" if df else f"statistic <- {chi2}",
            f"p <- {law}, lower.tail = FALSE)",
        ]

    def robust_wald(self, jointly: bool = False, model: str = "fit") -> Lines:
        """Test `contrast` in a model from `lm` with HC2 errors or, if the plan names a cluster, CR2."""
        cluster = self.seen.hypothesis.named("cluster")
        clusters = self.column(cluster) if cluster else "seq_len(nrow(rows))"
        is_t = self.is_single and not jointly
        lines = [
            f'covariance <- clubSandwich::vcovCR({model}, {clusters}, type = "CR2"){"" if cluster else "  # HC2."}',
            f'test <- clubSandwich::Wald_test({model}, rbind(contrast), covariance, test = "HTZ")',
        ]
        if is_t:
            return [*lines, *self.wald(covariance="as.matrix(covariance)", df="test$df_denom")]
        return [*lines, "statistic <- test$Fstat", "p <- test$p_val"]

    def p_value(self, df: str | None = None) -> str:
        law, rest = ("pt", f", {df}") if df else ("pnorm", "")
        if self.seen.alternative == "two-sided":
            return f"p <- 2 * {law}(-abs(statistic){rest})"
        return f"p <- {law}({'-' if self.seen.alternative == 'greater' else ''}statistic{rest})  # One-tailed."

    def htest(self, call: str, estimate: str | None = None) -> Lines:
        """Define `statistic` and `p` from one of R's classical tests, and `estimate` if its expression is given."""
        lines = [f"test <- {call}", "statistic <- test$statistic", "p <- test$p.value"]
        return [*lines, f"estimate <- {estimate}"] if estimate else lines

    def _list(self, columns: Sequence[str]) -> str:
        return self.literal([self.name(column) for column in columns])

    def _as_factor(self, name: str) -> str:
        return f"factor({name})"

    def _coefficient(self, parts: Sequence[tuple[str, str | None]]) -> str:
        pieces: list[Any] = []
        for name, level in parts:
            pieces += [":", self.predictor_text(name), "" if level is None else self.value(name, level)]
        if all(isinstance(piece, str) for piece in pieces):
            return self.literal("".join(pieces[1:]))
        return f"paste0({', '.join(self.literal(piece) for piece in pieces[1:] if piece != '')})"

    def _centre(self, name: str, is_midpoint: bool) -> str:
        return f"mean(unique({self.column(name)}))" if is_midpoint else f"mean({self.column(name)})"
