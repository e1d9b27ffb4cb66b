"""The analysis stage: run each planned test, let the locked plan decide the verdicts, and see whether they hold."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial

import pandas as pd
from IPython.display import Markdown, display

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.scales import keyed_items
from ai_scientist_nb.documents.markdown import escape, for_notebook
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.hypotheses.custom import analyses
from ai_scientist_nb.hypotheses.plan_checks import PlanChecker
from ai_scientist_nb.hypotheses.prepare.experiments import exclusions_of
from ai_scientist_nb.hypotheses.prepare.flow import Sample
from ai_scientist_nb.hypotheses.prepare.stage import CannotPrepare, prepared_tables, table_of
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.hypotheses.report.statistics import report
from ai_scientist_nb.stats import reliability, robustness
from ai_scientist_nb.stats.catalogue import run_test, varied
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.stats.observations import selected_rows
from ai_scientist_nb.stats.verdicts import judge
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.experiments import measure_name
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.results import Failures, Reliabilities, Reliability, Result, Results
from ai_scientist_nb.study.sequential import Look
from ai_scientist_nb.study.stage import Stage

Rerun = Callable[[], Result]


class AnalysisStage:
    """The steps of the analysis notebook."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.lock = stage, stage.study.load(Lock, layout.LOCK)
        self.plan = self.lock.plan
        self.results: dict[str, Result] = {}
        self.failures: dict[str, str] = {}
        self._named = cache(self._named_columns)

    @cached_property
    def tables(self) -> Frames:
        """Whole, for anyone who works on in the notebook."""
        return prepared_tables(self.stage.study)

    def _named_columns(self, without: int | None = None) -> Frames:
        """Only the columns that the plan mentions, which keeps a wide table quick."""
        study, said = self.stage.study, _words([*self.plan.hypothesis, *self.plan.variable])
        return prepared_tables(study, without, columns=dict.fromkeys(study.load(Sample, layout.SAMPLE).tables, said))

    def freeze_code(self) -> None:
        """Freeze every custom analysis, before any result exists."""
        self.custom = analyses.CustomAnalyses(self.stage, self.lock)
        self.custom.freeze()

    def test(self, name: str, cell: str | None = None) -> None:
        """Run and show one hypothesis's test, or note why it has no result."""
        hypothesis = self.plan.by_id()[name]
        try:
            if hypothesis.is_custom:
                result = self.custom.result_of(hypothesis)
            else:
                result = self._run(hypothesis, self._named())
                result.notebook, result.cell = layout.notebook("analysis"), cell or f"test-{name}"
        except CannotTest as error:
            self.failures[name] = str(error)
            self.stage.notice(f"{name} has no result: {error}.")
            return
        if not self.stage.replaying and self.stage.study.state.experiments_seen < self.lock.number_of(name):
            with self.stage.study.changing_state() as state:
                state.results_seen, state.experiments_seen = True, self.lock.number_of(name)
        if result.singular:
            self.stage.notice(f"The mixed model for {name} has a singular fit. Consider simpler random effects.")
        self.results[name] = result
        found = for_notebook(report(result, self.plan.alpha))
        display(Markdown(f"**{escape(name)}. {escape(hypothesis.statement)}** {found}"))

    def _run(self, hypothesis: Hypothesis, tables: Frames, brief: bool = False) -> Result:
        plan = self.lock.experiments[self.lock.number_of(hypothesis.id) - 1].blind_plan
        alpha = self.plan.alpha
        return run_test(
            hypothesis, tables[str(hypothesis.table)], alpha, brief, strictest=alpha / plan.tests_corrected_for
        )

    def test_all(self, cell: str) -> None:
        """Run every test from one cell."""
        for name in self.plan.by_id():
            self.test(name, cell)

    def vary(self) -> pd.DataFrame | None:
        """Run each test again, under each of the plan's alternatives and without each exclusion."""
        rows = []
        for name, result in self.results.items():
            planned, variants = self.plan.by_id()[name], []
            for change, other, rerun in self._reruns(planned):
                variant = robustness.variant(name, change, rerun, self.lock, self.results)
                is_same = robustness.is_same_claim(planned, other, self.plan, self._named())
                variants.append(variant if is_same else variant.model_copy(update={"holds": None, "verdict": None}))
            result.robustness = variants or None
            rows += [
                (name, v.change, v.n, v.finding and v.finding.p, v.verdict or v.failure, v.holds) for v in variants
            ]
        return pd.DataFrame(rows, columns=["hypothesis", "change", "n", "p", "verdict", "holds"]) if rows else None

    def _reruns(self, hypothesis: Hypothesis) -> Iterator[tuple[str, Hypothesis, Rerun]]:
        for change in hypothesis.alternatives:
            other = varied(hypothesis, change)
            yield robustness.described(change), other, partial(self._rerun, other, None)
        for position in exclusions_of(self.lock, self.lock.number_of(hypothesis.id)):
            change = f"Without the exclusion “{self.plan.exclusion[position].reason.rstrip('.')}”"
            if hypothesis.is_custom:
                if rerun := self.custom.rerun_without(hypothesis, position):
                    yield change, hypothesis, rerun
            elif self._is_affected(hypothesis, position):
                yield change, hypothesis, partial(self._rerun, hypothesis, position)

    def _is_affected(self, hypothesis: Hypothesis, without: int) -> bool:
        try:
            other = self._named(without)[str(hypothesis.table)]
        except CannotPrepare:
            return True
        own = [column for column in other if column in _words([hypothesis])]
        return not other[own].equals(self._named()[str(hypothesis.table)][own])

    def _rerun(self, hypothesis: Hypothesis, without: int | None) -> Result:
        try:
            return self._run(hypothesis, self._named(without), brief=True)
        except CannotPrepare as error:
            raise CannotTest(str(error)) from error

    def reliability(self) -> pd.DataFrame | None:
        """Store the reliability of each scale, and of each outcome that is averaged over a subject's rows."""
        found: dict[str, Reliability | None] = {}
        for number, experiment in enumerate(self.lock.experiments, 1):
            frames = {name: self._named()[name] for name in self.lock.tables_of(number, self._named())}
            for variable in (variable for variable in experiment.plan.variable if variable.items):
                items = keyed_items(variable, frames[table_of(variable, frames)])
                found[measure_name(variable.name, number)] = reliability.of_scale(items)
        for hypothesis in map(self.plan.by_id().__getitem__, self.results):
            if hypothesis.named("subject") and method_of(hypothesis.test).averages_rows and not hypothesis.is_custom:
                key = measure_name(parse_formula(str(hypothesis.formula)).outcome, self.lock.number_of(hypothesis.id))
                found[key] = found.get(key) or self._split_half(hypothesis)
        measures = {name: each for name, each in found.items() if each}
        self.stage.save(layout.RELIABILITY, Reliabilities(measures=measures))
        return pd.DataFrame({name: each.plain() for name, each in measures.items()}).T if measures else None

    def _split_half(self, hypothesis: Hypothesis) -> Reliability | None:
        formula, subject = parse_formula(str(hypothesis.formula)), str(hypothesis.subject)
        frame = self._named()[str(hypothesis.table)]
        rows = selected_rows(hypothesis, formula, frame)[[subject, *formula.columns]]
        cells = [] if method_of(hypothesis.test).is_correlation else formula.predictors
        if not (rows.groupby(subject)[formula.outcome].nunique() > 1).any():
            return None
        return reliability.of_means(rows.dropna(), formula.outcome, subject, cells, self.stage.settings.seed)

    def conclude(self) -> pd.DataFrame:
        """Judge and store the results, and return them as a table."""
        if untested := self.plan.by_id().keys() - self.results.keys() - self.failures.keys():
            raise ScientistError(f"This notebook did not test {min(untested)}. `scientist run` makes it afresh.")
        judged = judge(self.lock, self.results)
        for name, result in judged.items():
            result.looks = self._looks(name, result)
        self.stage.save(layout.RESULTS, Results(results=judged))
        self.stage.save(layout.FAILURES, Failures(reasons=self.failures))
        if not judged:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in self.failures.items())
            raise ScientistError(f"No analysis gave a result, so there is nothing to write up. {reasons}.")
        shown = ("test", "n", "estimate", "p", "p_adjusted", "verdict")
        return pd.DataFrame({name: [getattr(r, field) for field in shown] for name, r in judged.items()}, index=shown).T

    def _looks(self, name: str, result: Result) -> list[Look] | None:
        """This look after the earlier ones, which are kept in the study's state since their data have been added to."""
        if not (rule := self.lock.rule_for(name)) or not result.verdict:
            return None
        size, study = self.lock.looks(name)[-1], self.stage.study
        found = result.model_dump(include={"n", "p", "p_adjusted", "bf10", "threshold", "verdict"})
        look = Look(recruited=size, fraction=rule.fraction(size), final=size >= self.lock.last_look(name), **found)
        looks = [*(earlier for earlier in study.state.looks.get(name, []) if earlier.recruited < size), look]
        if not self.stage.replaying:
            with study.changing_state() as state:
                state.looks[name] = looks
        return looks


def _words(part: object) -> str:
    """All the text in a part of the plan. A column that it uses is named somewhere in that."""
    if isinstance(part, Record):
        part = list(part.plain().values())
    if isinstance(part, list | dict):
        return "\n".join(map(_words, part.values() if isinstance(part, dict) else part))
    return str(part)


def explored(hypothesis: Hypothesis, study: Study) -> tuple[Hypothesis, Result]:
    """Run a test of the catalogue outside the plan. It gets no verdict."""
    tables, alpha = prepared_tables(study), study.load(Lock, layout.LOCK).plan.alpha
    hypothesis = PlanChecker(study.load(Codebook, layout.CODEBOOK), tables).checked(hypothesis)
    result = run_test(hypothesis, tables[str(hypothesis.table)], alpha)
    return hypothesis.model_copy(update={"exploratory": True}), result.model_copy(update={"exploratory": True})
