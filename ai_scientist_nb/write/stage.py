"""The write stage: run the person's notebook, and store what it records."""

import zipfile
from collections.abc import Iterator
from textwrap import indent

from ai_scientist_nb.data.placeholders import PLACEHOLDER
from ai_scientist_nb.data.study_values import has_raw_data
from ai_scientist_nb.documents import comparing
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.execution import sandbox
from ai_scientist_nb.execution.notebooks import encoded
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import differences, layout
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.questions import Option, Question
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.write import running, shareable
from ai_scientist_nb.write.offering import offered_calls
from ai_scientist_nb.write.report import NotebookReport
from ai_scientist_nb.write.request import is_table
from ai_scientist_nb.writeup.recorded.items import (
    EXECUTED,
    HOW_TO_RECORD,
    RecordedFigure,
    RecordedTable,
    RecordedValue,
    Recording,
    gathered,
    in_words,
)

MOST_SHOWN = 5
SHOWN = (
    "The notebook never calls record, so the paper has the figures, summary tables and named numbers that its cells "
    "show. Printed text and rows of the data are left out. To choose and label the results, call record."
)


class WriteStage:
    """Runs the notebook twice, since a paper can be verified only if its results repeat."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.study = stage, stage.study

    def run(self) -> None:
        """Run the notebook and store what it records. In a verification, `rerun` has done that already."""
        stage, study = self.stage, self.study
        if stage.replaying:
            return
        if stage.verifying:
            recording = study.load(Recording, layout.RECORDED)
            files = {name: study.path(name).read_bytes() for name in _files_of(recording)}
        else:
            recording, files = self._repeatable()
        if running.settings_of(study).shown:
            stage.notice(SHOWN)
        ask(stage, _questions_on_unread_files(study, recording))
        for name, content in (files | shareable.shareable_tables(study)).items():
            stage.save(name, content)
        stage.save(layout.RESULTS, recording.as_results())
        stage.clear(layout.RECORDED_FIGURES)
        stage.clear(shareable.FOLDER)

    def references(self) -> TextTable:
        """Return each reference that prose may use, with what it stands for."""
        return TextTable(("reference", "recorded in", "gives"), list(NotebookReport(self.study).listing()))

    def _repeatable(self) -> tuple[Recording, dict[str, bytes]]:
        notebook = running.settings_of(self.study).notebook
        recording, files = _one_run(self.study)
        if not recording.items:
            if offer := self._offer():
                raise BadInput(
                    f"{notebook} ran, but it records nothing, so there is nothing to write about. A model suggests "
                    f"this last cell, which ran without error. Check it, add it, save, and run this again:\n\n{offer}"
                )
            raise BadInput(
                f"{notebook} ran, but it records nothing, so there is nothing to write about. Add a call for each "
                f"result that the paper should hold, save the notebook, and run this again:\n\n{HOW_TO_RECORD}"
            )
        if changes := list(_changes(recording, files, *_one_run(self.study)))[:MOST_SHOWN]:
            lines = [f"{notebook} was run twice, and its results changed, so no paper from it could be verified."]
            advice = "Give each random step a seed, as in np.random.default_rng(0) or random_state=0."
            if recording.figures:
                advice += " In seaborn, error bars take seed=0, and jitter follows np.random.seed(0)."
            raise BadInput("\n".join([*lines, *(f"  {change}" for change in changes), advice]))
        if sandbox.available() is None:
            with self.study.changing_state() as state:
                state.ran_unsandboxed = True
        return recording, files

    def _offer(self) -> str:
        if (model := Model.of(self.stage, "code")).is_absent or model.is_small:
            return ""
        with running.finished_kernel(self.study) as (notebook, kernel):
            sources = [cell.source for cell in notebook.cells if cell.get("execution_count")]
            return indent(offered_calls(model, kernel, sources), "    ")


def rerun(scratch: Study) -> list[str]:
    """Run the notebook again, in a scratch copy of its study, and name the files that its stage takes as given."""
    stand_ins = [] if has_raw_data(scratch) else shareable.stored_in(scratch)
    try:
        recording, files = _one_run(scratch)
        if stand_ins:
            _check_unchanged(scratch, recording, files)
    except BadInput as error:
        if not stand_ins:
            raise
        raise BadInput(f"On the tables in {shareable.FOLDER}/, {error} {shareable.ADVICE}") from error
    for name, content in files.items():
        scratch.write(name, content)
    return [*files, *stand_ins]


def _check_unchanged(scratch: Study, recording: Recording, files: dict[str, bytes]) -> None:
    """An export is made again from fewer columns, and must still give each text and picture that is not recoded."""
    was, now = (
        {item.name: item.plain() for item in each.items if item.kind != "figure"}
        for each in (scratch.load(Recording, layout.RECORDED), recording)
    )
    for found in differences.in_records(was, now, may_add=True):
        if not PLACEHOLDER.search(found):
            raise BadInput(f"{found}.")
    for figure in recording.figures:
        name, is_recoded = figure.file("png"), any(map(PLACEHOLDER.search, figure.texts))
        if scratch.has(name) and not is_recoded and _differ(scratch.path(name).read_bytes(), files[name]):
            raise BadInput(f"the figure {figure.name} is not drawn as it is stored.")


def _differ(picture: bytes, other: bytes) -> bool:
    return comparing.difference("png", picture, other) is not None


def _one_run(study: Study) -> tuple[Recording, dict[str, bytes]]:
    notebook = running.executed(study)
    recording, pictures = gathered(notebook)
    return recording, {layout.RECORDED: recording.encoded(), EXECUTED: encoded(notebook), **pictures}


def _files_of(recording: Recording) -> list[str]:
    return [layout.RECORDED, EXECUTED, *recording.files]


def _changes(first: Recording, files: dict[str, bytes], second: Recording, again: dict[str, bytes]) -> Iterator[str]:
    was, now = ({item.name: item for item in each.items} for each in (first, second))
    for name, item in (was | now).items():
        where = f"{name}, in {in_words(item.cell)}"
        if name not in was or name not in now:
            yield f"{where}: it was recorded in one run only."
        elif found := next(differences.in_records(was[name].plain(), now[name].plain()), None):
            yield f"{where}: {found}."
        elif isinstance(item, RecordedFigure) and _differ(files[item.file("png")], again[item.file("png")]):
            yield f"{where}: the picture differs."


def _questions_on_unread_files(study: Study, recording: Recording) -> Iterator[Question]:
    """Values are withheld by looking them up in the tables, so those of any other file cannot be."""
    own, names = running.settings_of(study), list[str]()
    for path, name in own.paths.items():
        if path.endswith("/"):
            with zipfile.ZipFile(study.path(name)) as archive:
                names += [f"{path}*.{member.rpartition('.')[2]}" for member in archive.namelist() if _is_unread(member)]
        elif name.startswith(layout.UNREAD_FILES):
            names.append(path)
    unread = [name for name in dict.fromkeys(names) if name not in own.unread]
    texts = (isinstance(each.value, str) for each in recording.items if isinstance(each, RecordedValue))
    has_text = any(texts) or any(isinstance(each, RecordedTable | RecordedFigure) for each in recording.items)
    if unread and has_text:
        stop = "Save those data as a table, such as CSV or Parquet, and have the notebook read that."
        yield Question(
            key=f"unread:{' '.join(unread)}",
            evidence=f"The notebook is given {', '.join(unread[:MOST_SHOWN])}, which cannot be read as tables. "
            "So a name or another rare value from there would not be withheld from a recorded text, table or figure.",
            text="May what the notebook records be shown to models and readers as it is?",
            options=[
                Option(text="Yes, it identifies no one.", setting={"write": {"unread": unread}}),
                Option(text="No.", stop=stop),
            ],
        )


def _is_unread(name: str) -> bool:
    return not (is_table(name) or name.endswith((".py", ".md", ".ipynb")))
