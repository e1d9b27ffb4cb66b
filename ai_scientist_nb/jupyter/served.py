"""The studies under a Jupyter server's root, and what the panel and the chat may do with them."""

import os
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.hypotheses.collect.overview import Control
from ai_scientist_nb.pipeline import background, pauses
from ai_scientist_nb.pipeline.background import StudyJob
from ai_scientist_nb.pipeline.overview import Overview, files_of, overview_of
from ai_scientist_nb.pipeline.status import question_of
from ai_scientist_nb.pipeline.waiting import open_questions
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.study import answers, layout, trust
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_named
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.settings import Settings, from_environment

KEY_VARIABLE = "SCIENTIST_API_KEY"
DEEPEST = 5
MOST_FOLDERS = 3000
# Keys typed into the panel, by study. They reach a run's environment, and no file.
KEYS: dict[Path, str] = {}


class StartRequest(Record):
    """What the panel sends to start a study. Paths start from the server's root."""

    question: str = ""
    data: list[str] = []
    plan: str = ""
    notes: str = ""
    within: str = ""
    settings: dict[str, Any] = {}
    key: str = ""


class Action(Record):
    """Something that the panel or the chat asks to have done to a study."""

    action: Literal["resume", "stop", "verify", "approve", "guide", "answer", "plan", "trust"] | Control
    answers: dict[str, str] = {}
    text: str = ""
    shown: str = ""
    stage: str | None = None
    key: str = ""


@dataclass
class Served:
    """The studies under a server's root."""

    root: Path
    _overviews: dict[Path, tuple[object, Overview]] = field(default_factory=dict)

    def inside(self, given: str) -> Path:
        """Resolve a path, and refuse one that is hidden or outside the root."""
        if "\0" in given or not (path := (self.root / given).resolve()).is_relative_to(self.root):
            raise BadInput(f"{given} is outside the folder that this server shows.")
        if any(part.startswith(".") for part in path.relative_to(self.root).parts):
            raise BadInput(f"{given} is hidden, and this server does not show hidden files.")
        return path

    def shortened(self, message: str) -> str:
        """Return the message with paths as the file browser shows them."""
        return message.replace(f"{self.root}{os.sep}", "")

    def name_of(self, study: Study) -> str:
        """Return a study's path from the root."""
        return study.root.relative_to(self.root).as_posix()

    def study(self, given: str) -> Study:
        """Open the study at a path from the root."""
        return Study.open(self.inside(given))

    def studies(self) -> list[Study]:
        """Find the studies, the most recently changed first."""
        found = []
        for folder, children, files in islice(os.walk(self.root), MOST_FOLDERS):
            deep = len(Path(folder).relative_to(self.root).parts) >= DEEPEST
            children[:] = sorted(c for c in children if c[0] not in "._" and c != "node_modules" and not deep)
            children.sort(key=lambda child: child != "studies")
            if layout.SETTINGS in files:
                found.append(Study(Path(folder)))
                children.clear()
        return sorted(found, key=lambda study: -study.root.stat().st_mtime)

    def listing(self) -> dict[str, Any]:
        """Return the studies, and what the panel's form needs to start another."""
        studies = [{"path": self.name_of(study), "question": _question(study)} for study in self.studies()]
        model = Settings().updated(from_environment(), "Settings").model
        routes = {"stages": kind_named("analysis").route(collects=False), "search_stages": kind_named("search").route()}
        return {"studies": studies, "model": model, "metrics": list(METRICS), **routes}

    def overview(self, study: Study) -> Overview:
        """Return a study's overview. Making one hashes the data, so it is kept until a file changes."""
        signs = (files_of(study), background.activity_of(study), study.is_being_written, trust.untrusted(study))
        if (kept := self._overviews.get(study.root)) is None or kept[0] != signs:
            kept = self._overviews[study.root] = signs, overview_of(study)
            kept[1].message = self.shortened(kept[1].message)
        return kept[1]

    def start(self, order: StartRequest) -> Study:
        """Start a new study in the background."""
        if not order.question.strip() and not order.plan:
            raise BadInput("Write a question, or choose a plan.")
        if not order.data and not order.plan:  # A plan may say how to collect them.
            raise BadInput("Choose a data file, or try example:penguins.")
        data = [name if name.startswith("example:") else str(self.inside(name)) for name in order.data]
        plan, notes = (self.inside(name) if name else None for name in (order.plan, order.notes))
        within = self.inside(order.within)
        # A study is not put inside another, nor in studies/studies.
        around = [each for each in (within, *within.parents) if each.is_relative_to(self.root)]
        within = next((each.parent for each in around[:-1] if (each / layout.SETTINGS).is_file()), within)
        parent = self.inside(str(within if within.name == "studies" else within / "studies"))
        folder = background.unused_folder(parent, order.question or Path(order.plan).stem)
        settings = order.settings | ({"question": order.question.strip()} if order.question.strip() else {})
        if {"data", "format"} & set(settings):
            raise BadInput("The data are named on their own, not among the settings.")
        return self._start(StudyJob(folder=folder, data=data, plan=plan, notes=notes, settings=settings), order.key)

    def act(self, study: Study, order: Action) -> None:
        """Carry out an action, and resume the study if it calls for that."""
        match order.action:
            case "stop":
                background.stop(study)
            case "verify":
                background.start(StudyJob(kind="verify", folder=study.root))
            case "plan":
                pauses.edit_plan(study, order.text, order.shown)
            case "trust":
                self._trust(study, order.shown)
            case "approve":
                pauses.approve(study)
            case "guide":
                pauses.guide(study, order.text, order.stage)
            case "answer":
                self._answer(study, order)
        if order.action in get_args(Control):
            _recruit(study, order)
        if order.action in ("resume", "approve", "guide"):
            job = background.after_answers if open_questions(study) else background.resuming
            self._start(job(study), order.key)

    def _trust(self, study: Study, shown: str) -> None:
        if shown != overview_of(study).untrusted:
            raise BadInput("The study has changed since it was shown. Look at it again.")
        trust.approve(study)

    def _answer(self, study: Study, order: Action) -> None:
        if not order.answers:
            raise BadInput("No answer was given. Name a question and a letter, as in Q1=a.")
        answers.answer(study, order.answers)
        if not open_questions(study):
            self._start(background.after_answers(study), order.key)
        elif order.key.strip():
            KEYS[study.root] = order.key.strip()

    def _start(self, job: StudyJob, key: str) -> Study:
        key = key.strip() or KEYS.get(job.folder, "")
        study = background.start(job, {KEY_VARIABLE: key} if key else None)
        KEYS[job.folder] = key
        return study


def _recruit(study: Study, order: Action) -> None:
    """For the panel alone. The chat has no word for any of these."""
    from ai_scientist_nb.hypotheses.collect import control

    trust.require_trust(study)
    if order.action == "publish":
        control.publish(study, order.text)
    else:
        others = {"pause": control.pause, "unpause": control.resume, "end": control.stop, "waive": control.finish}
        others.get(order.action, control.refresh)(study)


def _question(study: Study) -> str:
    try:
        return question_of(study) or study.root.name
    except ScientistError:
        return study.root.name
