"""Studies from Python. They run in a process of their own, so they need little of the kernel and outlive it."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ai_scientist_nb.errors import BadInput, NeedsPerson, ScientistError
from ai_scientist_nb.jupyter.displays import Shown, ShownRecord, html_of
from ai_scientist_nb.jupyter.foreknowledge import cells_that_showed
from ai_scientist_nb.jupyter.frames import as_files
from ai_scientist_nb.jupyter.session import SESSION, is_attended
from ai_scientist_nb.jupyter.study_card import StudyCard, as_text
from ai_scientist_nb.pipeline import background, pauses
from ai_scientist_nb.pipeline.background import StudyJob
from ai_scientist_nb.pipeline.overview import overview_of
from ai_scientist_nb.pipeline.waiting import QuestionLine, open_questions
from ai_scientist_nb.study import answers, layout, trust
from ai_scientist_nb.study.exploration import sealing_from
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.questions import for_terminal
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.results import Results
from ai_scientist_nb.study.sections import SearchSettings
from ai_scientist_nb.write import RUNNING_VARIABLE

File = str | Path
Files = File | Sequence[File]
# A path, a DataFrame of pandas or Polars, its variable's name, a list of those, or a dict of DataFrames.
Data = Any


def start_study(
    question: str = "",
    data: Data = (),
    plan: File | None = None,
    notes: File | None = None,
    out: File | None = None,
    until: str | None = None,
    explored: bool | None = None,
    **settings: Any,
) -> "OpenStudy":
    """Run a study until it finishes or waits. `settings` are those of study.toml, such as model and pause_after.

    `explored` says whether the hypotheses came from looking at these data, in which case none gets a verdict. If it
    is left out and cells have shown the data, the study asks. The same call again resumes it.
    """
    with as_files(data) as files:
        job = _job(question, files, plan, notes, out, until, settings)
        known: dict[str, Any] = {} if explored is None else {"explored": explored}
        if not (job.folder / layout.LOCK).is_file() and (cells := cells_that_showed(data)):
            known["cells"] = cells
        job.settings |= {"foreknowledge": known} if known else {}
        study = background.start(job)
    return _followed(study)


def start_exploration(
    goal: str = "",
    data: Data = (),
    unit: str | Sequence[str] = (),
    time: str | None = None,
    share: float | None = None,
    **options: Any,
) -> "OpenStudy":
    """Explore part of the data, and test the best findings on the sealed rest. `options` are `start_study`'s.

    `unit` or `time` names what to seal by, and `share` how much. The same call again resumes it.
    """
    return start_study(goal, data, explore=sealing_from(_several(unit), time, share), **options)


def start_search(
    goal: str = "",
    *,
    data: Data,
    target: str | Sequence[str],
    metric: File,
    candidate: Files = (),
    test: Data = (),
    out: File | None = None,
    until: str | None = None,
    **settings: Any,
) -> "OpenStudy":
    """Search for the best method, with a live leaderboard. `settings` are those of study.toml and of its [search].

    The same call again resumes it.
    """
    from ai_scientist_nb.search.request import files_for

    own = {name: settings.pop(name) for name in SearchSettings.model_fields if name in settings}
    with as_files(data) as training, as_files(test, "test") as tests:
        own |= {"targets": _several(target), "metric": str(metric)} | ({"test": tests} if tests else {})
        files = files_for(own, tuple(map(Path, _several(candidate))))
        job = _job(goal, training, None, None, out, until, settings | {"kind": "search", "search": own})
        study = background.start(job.model_copy(update={"files": files}))
    return _followed(study)


def write_paper(
    notebook: File | None = None,
    data: Data = (),
    out: File | None = None,
    notes: File | None = None,
    until: str | None = None,
    **settings: Any,
) -> "OpenStudy | None":
    """Write a paper from a saved notebook, or else from this one. `settings` are those of study.toml, such as model.

    While the notebook that makes this call is run for the paper, the call returns None.
    """
    if os.environ.get(RUNNING_VARIABLE):
        return None
    from ai_scientist_nb.jupyter.own_notebook import requested

    with (
        requested(notebook, data, Path(out) if out else None, settings) as request,
        tempfile.TemporaryDirectory(prefix="scientist-notebook-") as folder,
    ):
        job = _job("", request.data, None, notes, request.folder, until, request.settings)
        for name, source in request.files.items():
            job.files[name] = source if isinstance(source, Path) else Path(folder, Path(name).name)
            if isinstance(source, bytes):
                job.files[name].write_bytes(source)
        study = background.start(job)
    return _followed(study)


def _job(
    question: str,
    data: Files,
    plan: File | None,
    notes: File | None,
    out: File | None,
    until: str | None,
    settings: dict[str, Any],
) -> StudyJob:
    files = _several(data)
    folder = Path(out or layout.default_folder(question, *files, plan)).expanduser().resolve()
    if isinstance(settings.get("pause_after"), str):
        settings["pause_after"] = [settings["pause_after"]]
    settings = ({} if "model" in settings else _chosen()) | settings | ({"question": question} if question else {})
    plan, notes = (Path(name).expanduser() if name else None for name in (plan, notes))
    if not out:
        folder = Request(folder, tuple(files), notes, plan, settings).in_own_folder().folder
    return StudyJob(folder=folder, data=files, plan=plan, notes=notes, settings=settings, until=until)


def _several(given: Files) -> list[str]:
    return [str(name) for name in ([given] if isinstance(given, str | Path) else given)]


def open_study(folder: File | None = None) -> "OpenStudy":
    """Open a study by its folder. Without one, it is the study opened last, or the one that this notebook is in."""
    around = [each for each in (Path.cwd(), Path.cwd().parent) if (each / layout.SETTINGS).is_file()]
    if not (folder := folder or SESSION.study or next(iter(around), None)):
        raise BadInput("No study is open. Use `%scientist open DIR`, or `%scientist start`.")
    study = Study.open(folder)
    SESSION.study = study.root
    return OpenStudy(study)


class OpenStudy:
    """A study to run, answer and read from Python. It displays as its overview."""

    def __init__(self, study: Study) -> None:
        self._study, self.folder = study, study.root

    def run(self, until: str | None = None) -> None:
        """Run the stages that are not up to date."""
        self._go_on(until=until)

    def watch(self) -> None:
        """Follow a run that was started elsewhere, such as a search in a terminal. An interrupt leaves it running."""
        StudyCard(self._study).follow(watching=True)

    def run_stage(self, name: str) -> None:
        """Make one stage's decisions afresh, after any earlier stage that is not up to date."""
        self._go_on(until=name, start=name)

    def answer(self, **letters: str) -> None:
        """Answer questions, as in `answer(Q1="a", Q2="b")`, and go on once none is open."""
        if not letters:
            raise BadInput('No answer was given. Name a question and a letter, as in answer(Q1="a").')
        answers.answer(self._study, {name: str(letter) for name, letter in letters.items()})
        if open_questions(self._study):
            _show(self._study)
        else:
            _followed(background.start(background.after_answers(self._study, **_chosen())))

    def approve(self) -> None:
        """Accept the paused stage, with any edits, and go on."""
        pauses.approve(self._study)
        self._go_on()

    def guide(self, words: str, stage: str | None = None) -> None:
        """Tell a stage, by default the one that is waiting, what to do differently, and go on."""
        pauses.guide(self._study, words, stage)
        self._go_on()

    def trust(self) -> Shown:
        """Let a received study run its own notebooks and use its own addresses, as they are now."""
        return Shown(trust.approve(self._study))

    def verify(self) -> Shown:
        """Re-execute the study, and raise an error unless it comes out as stored."""
        with background.spawn(StudyJob(kind="verify", folder=self.folder)) as worker:
            try:
                activity = background.reported(["", *(worker.stdout or [])][-1])
            finally:
                worker.terminate()
        activity.raise_if_failed()
        if activity.state != "finished":
            raise ScientistError("Verification was cut off.")
        return Shown(activity.message)

    @property
    def questions(self) -> dict[str, ShownRecord]:
        """Each open question by its id, with its `evidence`, `text` and `options`."""
        return {
            question.id: ShownRecord(
                for_terminal([question], str(self.folder)),
                html_of("question", question=QuestionLine.of(question, is_open=True)),
                question,
            )
            for question in open_questions(self._study)
        }

    @property
    def plan(self) -> ShownRecord:
        """The locked plan."""
        if not self._study.has(layout.LOCK):
            raise BadInput("The study has no plan yet. Run it as far as the design stage.")
        plan = self._study.load(Lock, layout.LOCK).plan
        return ShownRecord(plan.as_toml(), html_of("plan", plan=plan), plan)

    @property
    def results(self) -> dict[str, ShownRecord]:
        """Each result by its hypothesis's id. There are none unless the analysis is up to date."""
        lines = overview_of(self._study).findings
        results = self._study.load(Results, layout.RESULTS).results if lines else {}
        return {
            line.id: ShownRecord(
                f"{line.id} {line.outcome}: {line.report}",
                html_of("result", line=line, cautions=results[line.id].cautions or [], root=self.folder),
                results[line.id],
            )
            for line in lines
            if line.id in results
        }

    def __repr__(self) -> str:
        return as_text(overview_of(self._study), self._study)

    def _repr_html_(self) -> str:
        return html_of("study", overview=overview_of(self._study), root=self.folder)

    def _go_on(self, until: str | None = None, start: str | None = None) -> None:
        job = background.resuming(self._study, **_chosen()).model_copy(update={"until": until, "start": start})
        _followed(background.start(job))


def _chosen() -> dict[str, Any]:
    return {name: value for name, value in SESSION.chosen.items() if name != "roles"}


def _followed(study: Study) -> OpenStudy:
    SESSION.study = study.root
    _show(study)
    return OpenStudy(study)


def _show(study: Study) -> None:
    """Follow the study to its end. A person goes on from the card; where there is nobody, the notebook must stop."""
    card = StudyCard(study)
    card.follow()
    if is_attended() and pauses.exchanges_of(study).waiting:
        return
    if questions := open_questions(study):
        if not card.live:
            raise NeedsPerson(for_terminal(questions, str(study.root)))
    elif activity := background.activity_of(study):
        activity.raise_if_failed()
