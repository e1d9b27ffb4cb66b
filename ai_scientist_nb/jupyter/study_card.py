"""A running study as plain output, with widgets below it for a pause and for its questions."""

import threading
import time
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.jupyter.session import has_widgets, is_attended
from ai_scientist_nb.pipeline import background, pauses
from ai_scientist_nb.pipeline.overview import Overview, overview_of
from ai_scientist_nb.pipeline.waiting import OptionLine, QuestionLine, open_lines, open_questions
from ai_scientist_nb.study import answers, layout
from ai_scientist_nb.study.files import file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.questions import for_terminal

POLL_S = 0.5
BUTTONS_GONE = "The study's buttons were here. Run this cell again to have them back."
_Choose = Callable[[QuestionLine, str], None]


class StudyCard:
    """Shows a study as it runs. A widget is dead once its kernel is, so only the controls are widgets."""

    def __init__(self, study: Study) -> None:
        self.study, self.live = study, has_widgets() and is_attended()
        self._seen: object = None
        self._printed: str | None = None
        if self.live:
            self._build()

    def _build(self) -> None:
        wide = {"layout": {"width": "min(100%, 60em)"}, "style": {"description_width": "5em"}}
        self.problem = widgets.HTML()
        self.plan = widgets.Textarea(description="Plan", rows=14, **wide)
        self.words = widgets.Text(description="Guidance", placeholder="What should be done differently?", **wide)
        self.approve = _button("Approve and go on", lambda: self._answer(pauses.approve), "primary")
        self.guide = _button("Redo with guidance", lambda: self._answer(lambda s: pauses.guide(s, self.words.value)))
        self.stop = _button("Stop", lambda: background.stop(self.study))
        self.asking = widgets.VBox([self.plan, self.words, widgets.HBox([self.approve, self.guide])])
        self.asking.layout.display = self.stop.layout.display = "none"
        self.questions = widgets.VBox()
        self.box = widgets.VBox([self.questions, self.asking, self.stop, self.problem])

    def follow(self, watching: bool = False) -> None:
        """Show the study until the run ends. An interrupt stops the run, unless it is only being watched."""
        if self.live:
            self._summary: Any = display(self._bundle(overview_of(self.study)), raw=True, display_id=True)
            # The extension takes the widget out of a notebook that is opened again, which leaves the text.
            controls = self.box._repr_mimebundle_() | {"text/plain": BUTTONS_GONE}
            self._controls: Any = display(controls, raw=True, display_id=True, metadata={"scientist": "controls"})
        try:
            self._watch()
        except KeyboardInterrupt:
            if watching:
                return self._settle()
            background.stop(self.study)
            self._settle()
            raise ScientistError("Stopped. Finished work is kept, and `%scientist continue` goes on.") from None

    def _watch(self) -> None:
        while (is_ours := background.is_running(self.study)) or self.study.is_being_written:
            activity = background.activity_of(self.study) if is_ours else None
            signs = [activity, *(file_fingerprint(self.study.path(name)) for name in (layout.STATE, layout.SEARCH))]
            if self.live and signs != self._seen:
                self._summary.update(self._bundle(overview_of(self.study)), raw=True)
                self.stop.layout.display = None if is_ours else "none"
            elif not has_widgets() and activity and activity.stage != self._printed:
                print(f"{activity.stage}...", flush=True)
                self._printed = activity.stage
            self._seen = signs
            time.sleep(POLL_S)
        self._settle()

    def _bundle(self, overview: Overview) -> dict[str, str]:
        html = html_of("study", overview=overview, root=self.study.root, has_buttons=self.live)
        return {"text/html": html, "text/plain": as_text(overview, self.study)}

    def _settle(self) -> None:
        """The controls stay only while there is something to answer."""
        overview = overview_of(self.study)
        bundle = self._bundle(overview)
        if not self.live:
            display(bundle, raw=True) if has_widgets() else print(bundle["text/plain"])
            return
        self.questions.children = [_question_controls(question, self._choose) for question in overview.questions]
        self._summary.update(bundle, raw=True)
        self.stop.layout.display = "none"
        if overview.asking:
            self.plan.value = self._plan_shown = overview.plan
            self.plan.rows = min(18, overview.plan.count("\n") + 3)
            self.plan.layout.display = None if overview.asking == "design" and overview.plan else "none"
            self.approve.description = "Try again" if overview.stuck else "Approve and go on"
            self.asking.layout.display = None
        elif not (overview.questions or self.problem.value):
            self._controls.update({"text/plain": ""}, raw=True)

    def _answer(self, record: Callable[[Study], None]) -> None:
        try:
            if self.plan.value != self._plan_shown:
                pauses.edit_plan(self.study, self.plan.value, self._plan_shown)
                self._plan_shown = self.study.text(layout.PLAN)
            record(self.study)
            background.start(background.resuming(self.study))
        except ScientistError as error:
            self.problem.value = html_of("problem", message=str(error))
            return
        self._go_on()

    def _choose(self, question: QuestionLine, letter: str) -> None:
        """Store an answer, and go on if it was the last. The card may be older than what the study now asks."""
        try:
            if question not in open_lines(self.study):
                raise BadInput(f"{question.id} has changed or been answered since it was shown, so nothing was stored.")
            answers.answer(self.study, {question.id: letter})
            if not open_questions(self.study):
                background.start(background.after_answers(self.study))
        except ScientistError as error:
            self._go_on(problem=str(error))
        else:
            self._go_on()

    def _go_on(self, problem: str = "") -> None:
        self.problem.value = html_of("problem", message=problem) if problem else ""
        self.words.value, self.questions.children = "", []
        self.asking.layout.display, self.stop.layout.display = "none", None
        threading.Thread(target=self._watch, daemon=True).start()


def as_text(overview: Overview, study: Study) -> str:
    """Return a study's overview as plain text."""
    lines = [overview.question, f"{overview.state.capitalize()}; model: {overview.model}; {overview.spent}."]
    lines += [", ".join(f"{stage.name} ({stage.state})" for stage in overview.stages)]
    lines += [f"Answered: {line.as_answered}" for line in overview.answers]
    lines += [for_terminal(open_questions(study), str(study.root)) if overview.questions else overview.message]
    lines += [f"{each.status}: {each.kept} of {each.target} usable sessions." for each in overview.collections]
    if search := overview.search:
        lines += [search.summary, search.metric]
        lines += [f"{row.score:>10}  {row.id}  {row.title}" for row in search.rows]
    lines += [f"{line.id} {line.statement} {line.outcome.capitalize()}. {line.report}" for line in overview.findings]
    return "\n".join(filter(None, [*lines, overview.answer]))


def _button(label: str, act: Callable[[], None], style: str = "") -> Any:
    button = widgets.Button(description=label, button_style=style, layout={"width": "max-content"})
    button.on_click(lambda _: act())
    return button


def _question_controls(question: QuestionLine, choose: _Choose) -> Any:
    rows = [_option_row(question, option, choose) for option in question.options]
    parts = [widgets.HTML(html_of("asked", question=question)), *rows]
    if question.stop:
        parts.append(widgets.HTML(html_of("stopped_by", question=question)))
    return widgets.VBox(parts, layout={"max_width": "60em", "margin": "4px 0 8px 15px"})


def _option_row(question: QuestionLine, option: OptionLine, choose: _Choose) -> Any:
    """A button's label cannot wrap, so the option's text stands beside it."""
    button = widgets.Button(
        description=f"{question.id}={option.letter}",
        tooltip=option.text,
        button_style="warning" if option.is_chosen else "primary",
        layout={"width": "max-content", "flex": "none"},
    )
    button.on_click(lambda _: choose(question, option.letter))
    return widgets.HBox([button, widgets.HTML(html_of("offered", option=option))], layout={"align_items": "center"})
