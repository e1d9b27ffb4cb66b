"""The search stage: baselines, the user's candidates and the model's rounds, then the test set, once."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial

import numpy as np

from ai_scientist_nb.agents.proposals import Refused
from ai_scientist_nb.agents.team import uses_all_cores
from ai_scientist_nb.common.screening import notices_of
from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.search import baselines, conclusion, controls
from ai_scientist_nb.search.context import SearchContext, misses
from ai_scientist_nb.search.development import CandidateRun, develop, validate, validate_with_repairs
from ai_scientist_nb.search.fits import RESCORE_ONLY, Fits
from ai_scientist_nb.search.harness import Harness
from ai_scientist_nb.search.notebooks import notebook_of
from ai_scientist_nb.search.problem import LABELS
from ai_scientist_nb.search.proposing import Proposer, search_counts
from ai_scientist_nb.search.recipes import RecipeProposer
from ai_scientist_nb.search.record import (
    LINEAR,
    PREDICTIONS,
    STRONG,
    TEST_PREDICTIONS,
    TRIVIAL,
    Candidate,
    Score,
    Search,
    SearchTask,
)
from ai_scientist_nb.search.replay import SCORINGS, problem_of
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.files import digest
from ai_scientist_nb.study.layout import SEARCH
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.stage import Stage

CODE, NOTEBOOKS = "search/code", "notebooks/candidates"
MOST_AT_ONCE = 20


class Scorings(Record):
    """For each test set that the study has had, the winners that were scored on it."""

    winners: dict[str, list[str]] = {}


class SearchStage:
    """The steps that the search's notebook calls, in order. Each returns a table to show."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.study = stage, stage.study
        self.problem, self.metric = problem_of(self.study)
        if not self.study.has(RESCORE_ONLY):
            ask(stage, self.problem.questions)
        self.search = Search(task=self.problem.task)
        self.scorer = Scorer(self.problem, self.metric, self.problem.validated)
        self.entries: dict[str, CandidateRun] = {}
        self.model, self._saving = Model.of(stage, "code"), threading.Lock()
        self.has_model = not (self.model.is_absent or Model.of(stage, "ideas").is_absent)
        kind = RecipeProposer if self.model.is_small else Proposer
        context = SearchContext(self.study, self.problem, self.metric, is_brief=self.model.is_small)
        self.proposer = kind(stage, context, search_counts(stage.settings))

    def describe(self) -> TextTable:
        """Store how the rows were dealt, and describe the task."""
        task = self.search.task
        notes = notices_of(task.screened)
        if task.n_left_out:
            notes.append(f"{task.n_left_out:,} training rows are left out, since they overlap the test file.")
        for note in notes + task.cautions:
            self.stage.notice(note)
        self.stage.save(LABELS, self.problem.labels.to_parquet(index=False))
        return _overview(task)

    def run_given(self) -> TextTable:
        """Run the baselines and the user's candidates. The baselines' code is stored, to replay under any release."""
        shipped = baselines.baselines(self.study, self.search.task)
        overrides = [self.study.text(f"{baselines.TEMPLATES}/{each.id}.py.jinja") for each, _ in shipped]
        basis = [self.proposer.brief.basis, overrides]
        codes = self.stage.decide("baselines", basis, "none", lambda: [code for _, code in shipped]).value
        entries = [CandidateRun(candidate, code) for (candidate, _), code in zip(shipped, codes, strict=True)]
        table = self._enter(entries + [CandidateRun(*each) for each in baselines.users(self.study)])
        if failure := self.search.candidate(TRIVIAL).failure:
            raise BadInput(f"Not even the trivial baseline has a score, so check the limits and the metric. {failure}")
        return table

    def run_first_ideas(self) -> TextTable:
        """Ask for the model's first ideas, and run them."""
        try:
            ideas = self.proposer.first_ideas() if self.has_model and self.proposer.counts.search_ideas else []
        except Refused as refusal:
            ideas = []
            self.stage.notice(f"There are no first ideas. {refusal}")
        self.search.labels = self.proposer.labels() if ideas else {}
        return self._enter_ideas(ideas)

    def run_rounds(self) -> TextTable:
        """Run the later rounds, whose ideas come from the ranking so far."""
        ideas, rounds = [], self.proposer.counts.search_rounds if self.has_model else 0
        for round in range(1, 1 + rounds):
            predicted = self.entries[self.search.ranking[0].id].predicted
            assert predicted is not None
            codes = {name: entry.code for name, entry in self.entries.items()}
            try:
                analysis, new = self.proposer.next_ideas(round, self.search, codes, misses(self.scorer, predicted))
            except Refused as refusal:
                self.stage.notice(f"The search ends before round {round}. {refusal}")
                break
            print(f"Round {round}. {analysis}")
            self.search.analyses.append(analysis)
            self._enter_ideas(new)
            ideas += new
        return _outcomes(ideas, self.search.task)

    def try_ensemble(self) -> None:
        """Enter the mean of the best few, and say whether it clearly wins."""
        if not (made := conclusion.ensemble_of(self.search, self.entries, self.scorer)):
            print("Fewer than two candidates have a score, so there is no ensemble.")
            return
        entry, ensemble = made
        self.entries[entry.candidate.id], self.search.ensemble = entry, ensemble
        self.search.candidates.append(entry.candidate)
        gain = f"Its gain over {ensemble.over} is {_with_interval(ensemble.gain)}"
        print(f"{entry.candidate.title}. {gain}, so it {'wins' if ensemble.won else 'does not win'}.")

    def leaderboard(self) -> TextTable:
        """Rank the candidates, and give notice of failures."""
        failed = [candidate for candidate in self.search.candidates if candidate.failure]
        if self.search.all_failed:
            self.stage.notice("Every candidate failed, so only the baselines are reported.")
        for candidate in (each for each in failed if not each.model):
            self.stage.notice(f"{candidate.id} ({candidate.title}) failed. {candidate.failure}")
        return _outcomes(self.search.ranking + failed, self.search.task)

    def run_controls(self) -> TextTable:
        """Validate a linear model, the strong baseline with the winner's features, and the winner less each part."""
        stage, search = self.stage, self.search
        if not stage.recorded(LINEAR) and (stage.replaying or stage.verifying or self.study.has(RESCORE_ONLY)):
            return _outcomes([], search.task)  # It was stored without them.
        basis = [self.proposer.brief.basis, self.study.text(f"{baselines.TEMPLATES}/{LINEAR}.py.jinja")]
        code = stage.decide(
            LINEAR, basis, "none", partial(baselines.from_template, LINEAR, self.study, task=search.task)
        )
        entries, winner, strong = [controls.linear(search, code.value)], search.contenders[0], self.entries[STRONG]
        if self.has_model and not self.model.is_small and winner.origin != "baseline":
            codes = [self.entries[name].code for name in conclusion.members_of(winner)]
            try:
                made = self.proposer.controls(codes, partial(controls.with_features, self.study, strong=strong.code))
                entries += controls.from_winner(*made, winner, strong)
            except Refused as refusal:
                stage.notice(f"The winner's features and parts are not tested. {refusal}")
        search.controls = [entry.candidate for entry in entries]
        return self._run(entries)

    def test(self, cell: str) -> TextTable:
        """Score the winner and its comparisons on the test set, and store the results as coming from `cell`."""
        stage, scorer = self.stage, Scorer(self.problem, self.metric, self.problem.test.predict)
        with Harness(self.study, self.problem) as harness:
            final, predicted = conclusion.tested(self.search, self.entries, Fits(stage, harness), scorer)
            self.search.final, final.scorings = final, self._count_scoring(final.winner, scorer)
            if self.search.controls:
                controls.score(self.search, self.entries, Fits(stage, harness), scorer)
            if self.search.task.n_unlabelled:
                self._predict(final.winner, Fits(stage, harness))
        for name, reason in final.passed_over.items():
            stage.notice(f"{name} could not be trained for the test set. {reason}")
        if final.scorings > 1:
            stage.notice(f"{final.scorings} winners have now been scored on this test set, and the manuscript says so.")
        stage.save(TEST_PREDICTIONS, conclusion.observed_and_predicted(scorer, predicted).to_parquet(index=False))
        stage.save(SEARCH, self.search)
        stage.save(layout.RESULTS, conclusion.results_of(self.search, cell))
        for folder in (CODE, NOTEBOOKS):
            stage.clear(folder)
        if not stage.replaying and PREDICTIONS not in stage.outputs:
            self.study.remove(PREDICTIONS)
        stage.outputs.sort()
        return _test_scores(self.search)

    def _predict(self, winner: str, fits: Fits) -> None:
        [predicted] = conclusion.predicted_by([winner], self.entries, fits, "unlabelled")
        if isinstance(predicted, str):
            raise ScientistError(f"{winner} could not predict the rows of the test file: {predicted}")
        table = conclusion.for_unlabelled(Scorer(self.problem, self.metric, self.problem.unlabelled.predict), predicted)
        as_stored = self.problem.frame is None and self.study.has(PREDICTIONS)  # Its identifiers came from the data.
        content = self.study.path(PREDICTIONS).read_bytes() if as_stored else conclusion.as_csv(table)
        self.stage.save(PREDICTIONS, content)
        self.stage.notice(f"The test data have no target, so their predictions are in {PREDICTIONS}.")

    def _count_scoring(self, winner: str, scorer: Scorer) -> int:
        scorings, task = self.study.load_or_new(Scorings, SCORINGS), self.search.task
        test_set = digest(np.sort(self.problem.truth[scorer.rows], axis=0).tolist())
        codes = [self.entries[name].code for name in conclusion.members_of(self.search.candidate(winner))]
        winners = scorings.winners.setdefault(test_set, [])
        winners[:] = dict.fromkeys([*winners, digest([task.fingerprint, codes])])
        self.stage.save(SCORINGS, scorings)
        return len(winners)

    def _enter_ideas(self, ideas: list[Candidate]) -> TextTable:
        for number, idea in enumerate(ideas, 1 + sum(bool(each.model) for each in self.search.candidates)):
            idea.id = f"C{number}"
        return self._enter([CandidateRun(idea) for idea in ideas])

    def _enter(self, entries: list[CandidateRun]) -> TextTable:
        self.search.candidates += [entry.candidate for entry in entries]
        return self._run(entries)

    def _run(self, entries: list[CandidateRun]) -> TextTable:
        self.entries |= {entry.candidate.id: entry for entry in entries}
        self._show_progress()
        # A model on this machine would compete with the candidates for its cores.
        is_local = any(each.candidate.model for each in entries) and uses_all_cores(self.model)
        pool = ThreadPoolExecutor(1 if is_local else MOST_AT_ONCE)
        try:
            with Harness(self.study, self.problem) as harness:
                fits = Fits(self.stage, harness)
                for done in as_completed([pool.submit(self._take, each, fits) for each in entries]):
                    done.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return _outcomes([entry.candidate for entry in entries], self.search.task)

    def _take(self, entry: CandidateRun, fits: Fits) -> None:
        candidate = entry.candidate
        if candidate.model and entry.code:
            validate_with_repairs(entry, self.proposer, fits, self.scorer)
        elif candidate.model:
            parents = {name: self.entries[name].code for name in candidate.parents if name in self.entries}
            develop(entry, parents, self.proposer, fits, self.scorer)
        else:
            validate(entry, fits, self.scorer)
        candidate.code, candidate.notebook = f"{CODE}/{candidate.id}.py", f"{NOTEBOOKS}/{candidate.id}.ipynb"
        self.stage.save(candidate.code, entry.code.encode())
        self.stage.save(candidate.notebook, notebook_of(entry, self.search.task))
        self._show_progress()

    def _show_progress(self) -> None:
        with self._saving:
            if not (self.stage.replaying or self.study.has(RESCORE_ONLY)):
                self.study.write(SEARCH, self.search.encoded())


def _overview(task: SearchTask) -> TextTable:
    split = f"{task.split} by {task.split_by}" if task.split_by else task.split
    held_out = f"{task.folds} folds" if task.folds > 1 else f"a holdout of {task.n_validated:,}"
    rows = [
        ("Targets", some_of(task.targets, 12)),
        ("Features", some_of([f"{name} {task.arrays.get(name, '')}".strip() for name in task.features], 12)),
        ("Metric", f"{task.metric_title}; {'higher' if task.higher_is_better else 'lower'} is better"),
        ("Training", f"{task.n_train:,} rows, validated in {held_out} ({split})"),
        ("Test", f"{task.n_test:,} rows, {'as given' if task.test_is_given else 'held out here'}"),
    ]
    return TextTable(("", ""), rows)


def _outcomes(candidates: list[Candidate], task: SearchTask) -> TextTable:
    rows = []
    for each in candidates:
        origin = f"builds on {', '.join(each.parents)}" if each.origin == "builds" else each.origin
        rows.append((each.id, each.title, origin, each.failure or f"{each.validation:.5g}"))
    return TextTable(("", "method", "origin", f"validation {task.metric_title}"), rows, "No candidates.")


def _with_interval(score: Score) -> str:
    return f"{score.value:.4g} [{score.ci[0]:.4g}, {score.ci[1]:.4g}]"


def _test_scores(search: Search) -> TextTable:
    task, final, rows = search.task, search.final, []
    assert final
    for name, tested in final.tested.items():
        against = final.against.get(name)
        rows.append((name, "", _with_interval(tested.score), _with_interval(against.gain) if against else "winner"))
        for target, score in tested.by_target.items() if len(task.targets) > 1 else ():
            rows.append(
                ("", target, _with_interval(score), _with_interval(against.by_target[target]) if against else "")
            )
    for name, rung in (final.ladder or {}).items():
        rows.append((name, "", _with_interval(rung.tested.score), _with_interval(rung.gain)))
    return TextTable(("", "", f"test {task.metric_title} [95% CI]", "the winner's gain over it"), rows)
