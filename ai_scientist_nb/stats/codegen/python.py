"""The shared parts of a test's Python code."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ai_scientist_nb.stats.codegen.filters import FilterSyntax
from ai_scientist_nb.stats.codegen.writer import CodeWriter, Lines

# By the kind of outcome: the link, and its inverse.
LINKS = {"counts": ("np.log({})", "np.exp({})"), "events": ("special.logit({})", "special.expit({})")}
LINKS["trials"] = LINKS["events"]


def python_literal(value: Any) -> str:
    """Return text, a number, or a list or dict of them, as Python source on one line."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(python_literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{python_literal(key)}: {python_literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, float):
        return repr(value).removesuffix(".0") if math.isfinite(value) else f'float("{value}")'
    if isinstance(value, str) and '"' not in value and "'" not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


PANDAS = FilterSyntax(python_literal, "table[{}]", "{}.isna()", "{}.notna()", "{}.isin({})", "~{}.isin({})")


class PythonCode(CodeWriter):
    """Writes pandas. A method's lines may use `np`, `pd`, `stats`, `sm`, `smf` and `pg` without importing them."""

    rounding = "np.round"

    def literal(self, value: Any) -> str:
        return python_literal(value)

    def column(self, name: str) -> str:
        return f'rows["{self.name(name)}"]'

    def condition(self, where: str) -> str:
        """Return a filter as a condition on `table`."""
        return PANDAS.condition(where, self.table)

    def rows(self, condition: str | None) -> Iterator[str]:
        """Yield the lines that make `rows` from the rows of `table` that meet a condition."""
        seen, read = self.seen, self.literal(self.read)
        yield f"rows = table.loc[{condition}, {read}].dropna()" if condition else f"rows = table[{read}].dropna()"
        if renamed := {name: self.name(name) for name in self.read if name != self.name(name)}:
            yield f"rows = rows.rename(columns={self.literal(renamed)})"
        if weights := seen.hypothesis.named("weights"):
            yield f"rows = rows.loc[rows.index.repeat({self.column(weights)}.astype(int))]  # One row for each case."
            yield f'rows = rows.drop(columns="{self.name(weights)}").reset_index(drop=True)'
        for unit, parts in self.units.items():
            yield f"{self.column(unit)} = rows.groupby({self._list(parts)}).ngroup()"
        if self.compared:
            yield f"rows = rows[{self.predictor}.isin({self.literal(self.compared)})]"
        for name in seen.formula.measures if seen.event else ():
            yield f"{self.column(name)} = ({self.column(name)} == {self.level(name, str(seen.event))}).astype(float)"
        if (time := seen.hypothesis.named("time")) in self.names:
            if self.has_dates:
                times = self.column(str(time))
                yield f'{times} = (pd.to_datetime({times}) - pd.Timestamp("1970-01-01")).dt.days'
            yield f'rows = rows.sort_values("{self.name(str(time))}")'
        if len(seen.frame) < seen.rows and self.averaged:
            keys = self._list([name for name in seen.frame if name not in self.averaged])
            yield "# A subject counts once in each cell, by the mean of their rows."
            yield f"rows = rows.groupby({keys}, as_index=False)[{self._list(self.averaged)}].mean()"
        elif len(seen.frame) < seen.rows:
            yield "rows = rows.drop_duplicates()  # A subject's answer counts once."

    def groups(self) -> Lines:
        """Define `first` and `second`, the outcome in the two groups that are compared."""
        seen, outcome = self.seen, self.name(self.seen.formula.outcome)
        return [
            f'{group} = rows.loc[{self.predictor} == {self.level(seen.focus, level)}, "{outcome}"]'
            for group, level in zip(("first", "second"), seen.levels(seen.focus), strict=False)
        ]

    def wide(self) -> str:
        """Define `wide`, with a column for each level and a row for each subject who has them all."""
        seen = self.seen
        index, columns, values = map(self.name, (str(seen.subject), seen.focus, seen.formula.outcome))
        return f'wide = rows.pivot(index="{index}", columns="{columns}", values="{values}").dropna()'

    def pairs(self) -> Lines:
        """Define `first` and `second`, the two measurements of each subject."""
        seen = self.seen
        assert seen.contrast
        if seen.formula.baseline:
            return [f"first, second = {', '.join(map(self.column, seen.contrast))}"]
        first, second = (self.level(seen.focus, level) for level in seen.contrast)
        return [self.wide(), f"first, second = wide[{first}], wide[{second}]"]

    def contrast(
        self, coefficients: str = "fit.params", covariance: str = "fit.cov_params()", jointly: bool = False
    ) -> Lines:
        if not self.seen.formula.terms:
            return ["contrast = np.ones(1)  # The intercept."]
        if self.is_single and not jointly:
            weights = [f"contrast[{name}] = {weight}" for name, weight in self._weights()]
            return [self._about_contrast(jointly), f"contrast = pd.Series(0.0, {coefficients}.index)", *weights]
        picked = f"np.eye(len({coefficients}))[{coefficients}.index.isin"
        lines = [self._about_contrast(jointly), f"contrast = {picked}([{self._coefficients(self.tested)}])]"]
        if self.higher:
            lines += [
                "# Type II: as they would be without the interactions that contain them.",
                f"higher = {picked}([{self._coefficients(self.higher)}])]",
                f"shared = np.asarray({covariance}) @ higher.T",
                "contrast -= contrast @ shared @ np.linalg.solve(higher @ shared, higher)",
            ]
        return lines

    def wald(
        self, coefficients: str = "fit.params", covariance: str = "fit.cov_params()", df: str | None = None
    ) -> Lines:
        """Define `statistic` and `p` from `contrast`: a z or chi-square or, with `df`, a t or F."""
        if not self.seen.formula.terms:
            link, back = LINKS.get(self.seen.method.outcome, ("{}", "{}"))
            tested = f"statistic = (intercept - {link.format(self.null)}) / np.sqrt(contrast @ {covariance} @ contrast)"
            lines = [f"intercept = contrast @ {coefficients}", f"estimate = {back.format('intercept')}"]
            return [*lines, tested, self.p_value(df)] if self.null else lines
        if self.is_single:
            return [
                f"estimate = contrast @ {coefficients}",
                f"statistic = estimate / np.sqrt(contrast @ {covariance} @ contrast)",
                self.p_value(df),
            ]
        chi2 = f"tested @ np.linalg.solve(contrast @ np.asarray({covariance}) @ contrast.T, tested)"
        return [
            f"tested = contrast @ {coefficients}",
            f"statistic = {chi2} / len(tested)" if df else f"statistic = {chi2}",
            f"p = stats.f.sf(statistic, len(tested), {df})" if df else "p = stats.chi2.sf(statistic, len(tested))",
        ]

    def robust_wald(self, jointly: bool = False) -> Lines:
        """Test `contrast` in `fit` with HC2 errors or, if the plan names a cluster, CR2."""
        cluster = self.seen.hypothesis.named("cluster")
        clusters = f", clusters={self.column(cluster)}" if cluster else ""
        errors = f"covariance, df = robust_errors(fit, contrast{clusters})  # {'CR2' if cluster else 'HC2'}."
        if self.is_single and not jointly:
            return [errors, *self.wald(covariance="covariance", df="df")]
        return [
            errors,
            "tested, q = contrast @ fit.params, len(contrast)",
            "wald = tested @ np.linalg.solve(contrast @ covariance @ contrast.T, tested)",
            "statistic = wald * (df - q + 1) / (df * q)  # Hotelling's approximation.",
            "p = stats.f.sf(statistic, q, df - q + 1)",
        ]

    def random(self) -> str:
        """Return the formula's random effects, as `mixed_model` takes them."""
        parts = [[self._effects(part), list(map(self.name, part.group))] for part in self.seen.formula.random]
        return self.literal(parts)

    def p_value(self, df: str | None = None) -> str:
        law, rest = ("stats.t", f", {df}") if df else ("stats.norm", "")
        if self.seen.alternative == "two-sided":
            return f"p = 2 * {law}.sf(abs(statistic){rest})"
        return f"p = {law}.{'sf' if self.seen.alternative == 'greater' else 'cdf'}(statistic{rest})  # One-tailed."

    def _list(self, columns: Sequence[str]) -> str:
        return self.literal([self.name(column) for column in columns])

    def _as_factor(self, name: str) -> str:
        return f"C({name})"

    def _coefficient(self, parts: Sequence[tuple[str, str | None]]) -> str:
        """A level in words stays in quotation marks of its own, by which a withheld one is found before printing."""
        spelt, words = [], []
        for name, level in parts:
            value = None if level is None else self.value(name, level)
            words += [self.literal(value)] if isinstance(value, str) else []
            suffix = "" if value is None else "[T.{}]" if isinstance(value, str) else f"[T.{value}]"
            spelt.append(self.predictor_text(name) + suffix)
        pattern = self.literal(":".join(spelt))
        return f"{pattern}.format({', '.join(words)})" if words else pattern

    def _centre(self, name: str, is_midpoint: bool) -> str:
        return f"{self.column(name)}.unique().mean()" if is_midpoint else f"{self.column(name)}.mean()"
