"""Copy what a replay needs, take out what is withheld, prove that the copy verifies, and zip it."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.data.frames import plain_frame
from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.data.sharing import sharing_of
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.pipeline.export import crate
from ai_scientist_nb.pipeline.export.remaking import remake
from ai_scientist_nb.pipeline.export.renaming import Names
from ai_scientist_nb.pipeline.export.scrubbing import Scrubber
from ai_scientist_nb.pipeline.export.tables import Columns, reduce_tables
from ai_scientist_nb.pipeline.replay import ReplayFailed
from ai_scientist_nb.pipeline.verify import verify
from ai_scientist_nb.search.record import PREDICTIONS
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.migration import migrate
from ai_scientist_nb.writeup.figures.record import Figures

# Besides what the stages list as their outputs. Any other file might hold anything.
NEEDED = (
    *(layout.SETTINGS, layout.NOTES, layout.PLAN, "plan-*.toml", layout.JOURNAL, layout.SOURCE),
    *("records/**/*.json", "code/*.py", "notebooks/stages/*.ipynb", "templates/**/*"),
    *("project/**/*.py", "task/*", "candidates/*.py", "candidates/*.ipynb", "metric.py"),
    *(f"manuscript/*.{kind}" for kind in ("png", "jpg", "jpeg")),
)
WITHHELD = (*layout.RAW, *layout.OTHERS_WORK, "dry-run/", "earlier/", layout.WITHHELD, PREDICTIONS)


@dataclass(frozen=True)
class Export:
    path: Path
    notes: list[str]


def export(study: Study, out: Path | None, raw_data: bool, progress: Callable[[str], None] = lambda _: None) -> Export:
    """Write the zip, and say what it holds. The study itself is not changed."""
    path = (out or study.root.with_name(f"{study.root.name}.zip")).expanduser().resolve()
    _check_destination(path)
    with tempfile.TemporaryDirectory(prefix="scientist-export-") as folder, study.writing():
        _check_current(study)
        copy, columns = Study(Path(folder).resolve() / "study"), Columns(study)
        _learn_values(study, columns)
        top, recoded = _top_folder(study), columns.recoded_names
        progress("Making a copy with only what the replay needs")
        try:
            try:
                notes = _make(study, copy, columns, raw_data)
            except ReplayFailed:
                if not columns.has_code:
                    raise
                shutil.rmtree(copy.root)  # Code can use a column without naming it.
                _learn_values(study, wider := Columns(study, for_any_code=True))
                notes = _make(study, copy, wider, raw_data)
            progress("Verifying the copy")
            problems = verify(copy).problems
        except ReplayFailed as error:
            problems = [str(error)]
        if problems:
            advice = f"Check that `scientist verify {study.root}` passes."
            if recoded:
                advice += f" If so, an analysis needs the withheld values of {some_of(recoded)}. To share a column "
                advice += f"that identifies no one: scientist run --out {study.root} --read share=COLUMN"
            raise ScientistError("\n".join(["Nothing was exported: the copy does not verify.", *problems, advice]))
        crate.describe(copy, notes)
        write_atomically(path, _zipped(copy, top))
    return Export(path, notes)


def _make(study: Study, copy: Study, columns: Columns, raw_data: bool) -> list[str]:
    if raw_data and (private := [name for name, values in masking.current().by_column.items() if name and values]):
        raise BadInput(
            f"The data cannot be exported raw, since they hold values that are withheld, in {some_of(private, 50)}. "
            "Export without --raw-data, or first share each column that identifies no one with --read share=COLUMN."
        )
    for name in _needed(study, raw_data):
        copy.path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(study.path(name), copy.path(name))
    migrate(copy, is_scratch=True)
    names = Names({}) if raw_data else Names.of(study)
    notes = [f"It holds {kind_of(study).export_holds}, with your notes, your answers and the notebooks that replay it."]
    if raw_data:
        notes.append("It holds the data files whole, under their own names.")
    else:
        notes += [f"{names(name)} holds {held}." for name, held in reduce_tables(columns, copy)]
        notes.append("The data files, their names and their other columns are left out.")
    notes += Scrubber(study, copy, columns, names, is_whole=raw_data).scrub()
    remake(study, copy)
    if copy.has(layout.JOURNAL):
        notes.append("The journal has each call's model, tokens and cost, without its prompt and reply.")
    return [*notes, *_left_out(study)]


def _learn_values(study: Study, columns: Columns) -> None:
    masking.forget()
    study_values.guard(study)
    if whole := columns.out_of_order():
        masking.forget()
        masking.current().add(whole)
        study_values.guard(study)
    for path in () if study_values.has_raw_data(study) else sorted(study.root.glob(layout.prepared("**/*"))):
        masking.learn(partial(sharing_of, plain_frame(pd.read_parquet(path)), study.settings.reading.of("")))


def _top_folder(study: Study) -> str:
    """The study's own name, unless that was made from the name of a data file."""
    stems = (layout.folder_name(Path(name).stem) for name in study.settings.data)
    is_telling = (
        any(stem in study.root.name.casefold() for stem in stems) or masking.mask(study.root.name) != study.root.name
    )
    return "study" if is_telling else study.root.name


def _check_destination(path: Path) -> None:
    if path.suffix != ".zip" or path.is_dir():
        raise BadInput(f"--out is the zip file to write, such as study.zip, and not {path.name}.")
    if path.exists():
        earlier = zipfile.ZipFile(path).namelist() if zipfile.is_zipfile(path) else []
        if not any(name.endswith(f"/{crate.METADATA}") for name in earlier):
            raise BadInput(f"{path} is already there, and is not an earlier export. Choose another --out.")


def _check_current(study: Study) -> None:
    """The copy gets new hashes, which must never vouch for a change that the study's own would have shown."""
    state = study.state
    if study.kind not in state.finished:
        raise BadInput(f"{study.root} has no results to export yet. Finish it with `scientist run --out {study.root}`.")
    for stage, finished in state.finished.items():
        changed = [name for name in study.changed_inputs(stage) if study.has(name) or not name.startswith(WITHHELD)]
        changed += [name for name in finished.outputs if not layout.is_editable(name) and study.edited(name)]
        if changed:
            raise BadInput(
                f"{changed[0]} changed after the {stage} stage ran. "
                f"Bring the study up to date with `scientist run --out {study.root} --from {stage}`."
            )


def _needed(study: Study, raw_data: bool) -> list[str]:
    state, settings = study.state, study.settings
    found = [path.relative_to(study.root).as_posix() for pattern in NEEDED for path in study.root.glob(pattern)]
    drawn = [
        each.notebook for each in study.load_or_new(Figures, layout.FIGURES).figures.values() if each.kind == "drawn"
    ]
    outputs = [name for finished in state.finished.values() for name in finished.outputs]
    names = [name for name in (*outputs, *found, *drawn) if not name.startswith(WITHHELD)]
    if raw_data:
        names += [*settings.data, *(settings.search.test if settings.search else [])]
        names += [name for name in state.written if name.startswith("runs/")]
    return [name for name in sorted(set(names)) if study.has(name) and "/." not in name]


def _left_out(study: Study) -> Iterator[str]:
    if study.has(layout.LIBRARY) or study.path("papers").is_dir():
        yield "The papers' full texts are left out."
    if study.path("references").is_dir():
        yield "The reference repositories are left out."


def _zipped(study: Study, top: str) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in crate.files_in(study):
            archive.write(study.path(name), f"{top}/{name}")
    return content.getvalue()
