"""Replay each finished stage in a scratch copy, and name every file that comes out otherwise."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

from ai_scientist_nb import __version__
from ai_scientist_nb.data import masking
from ai_scientist_nb.documents import comparing
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.execution.kernel import Kernel
from ai_scientist_nb.execution.notebooks import encoded
from ai_scientist_nb.pipeline import replay
from ai_scientist_nb.pipeline.verify import records, texts
from ai_scientist_nb.pipeline.verify.report import Verification
from ai_scientist_nb.study import differences, layout
from ai_scientist_nb.study.files import file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import Verifying, all_stages, kind_of
from ai_scientist_nb.study.migration import migrate
from ai_scientist_nb.study.trust import require_trust
from ai_scientist_nb.writeup.document import typed_numbers
from ai_scientist_nb.writeup.drafting.typed import unsettled

NOT_COPIED = shutil.ignore_patterns(".*", "edits", "private", "incoming", layout.HISTORY)
MOST_OF_A_FILE = 10
# What a person gives a stage. A difference in what it makes may come from a change to that.
SOURCES = {"intake": "the files in data/", "design": layout.PLAN, "document": layout.SOURCE}


def verify(study: Study, progress: Callable[[str], None] = lambda _: None, full: bool = False) -> Verification:
    """Replay the study, and say what differs. `full` trains models again, in place of scoring stored predictions."""
    finished, route = study.state.finished, study.route
    if study.kind not in finished:
        raise BadInput(f"{study.root} has no results to verify yet. Finish it with `scientist run --out {study.root}`.")
    if full and study.has(layout.METRIC):  # Scoring what is trained again runs it outside the sandbox.
        require_trust(study)
    report = Verification(
        from_prepared=bool(study.settings.data) and not any(map(study.has, study.settings.data)),
        unfinished=[name for name in route if name not in finished],
        earlier={name: each.release for name, each in finished.items() if each.release != __version__},
        has_manuscript="document" in finished,
    )
    report.problems = list(records.cannot_be_replayed(study, report.from_prepared))
    if not report.problems:
        with tempfile.TemporaryDirectory(prefix="scientist-verify-") as folder:
            scratch = Study(Path(folder).resolve() / "study")
            shutil.copytree(study.root, scratch.root, symlinks=True, ignore=NOT_COPIED)
            migrate(scratch, is_scratch=True)
            report.problems = _Verifier(study, scratch, report, progress, full).problems()
            masking.forget()  # What it has yet to learn would be read from the scratch copy.
        named = {problem.split()[0].rstrip(":") for problem in report.problems}
        report.problems += [
            each for each in records.altered(study, report.from_prepared) if each.split()[0] not in named
        ]
    return report


def _in_kernel(check: Callable[[Study], Iterable[str]], kernel: Kernel) -> list[str]:
    """Typesetting uses the study's own templates, so a check that typesets runs in the sandbox."""
    imports = f"import json; from {check.__module__} import {check.__name__} as check, Study"
    outcome = kernel.run(f"{imports}\nprint(json.dumps(list(check(Study.open({str(kernel.folder)!r})))))")
    return [outcome.failure.message] if outcome.failure else list(json.loads(outcome.text.splitlines()[-1]))


@dataclass
class _Verifier:
    study: Study
    scratch: Study
    report: Verification
    progress: Callable[[str], None]
    full: bool

    def problems(self) -> list[str]:
        """Those of every stage, up to the first that no longer runs."""
        study, report = self.study, self.report
        stages = [name for name in study.route if name in study.state.finished]
        # Only results come out the same in every release. Wording does not, so it is stored, and filled in.
        again = [name for name in stages if name not in report.earlier or all_stages()[name].replay == "computes"]
        again = [name for name in again if replay.how_replayed(name, study) != "skipped"]
        notebooks = {name: replay.stored_notebook(self.scratch, name) for name in again}
        report.own_code = replay.own_code(self.scratch, notebooks)
        problems: list[str] = []
        with replay.kernel_for(self.scratch, bool(report.own_code)) as kernel:
            for name in stages:
                self.progress(name)
                try:
                    found = list(self._before(name))
                    found = found or [
                        *(self._replayed(name, notebooks[name], kernel) if name in notebooks else ()),
                        *self._after(name, kernel),
                    ]
                except (replay.ReplayFailed, BadInput) as error:
                    return [*problems, str(error).splitlines()[0], *self._advice(name)]
                problems += [*found, *self._advice(name)] if found else []
        return problems

    def _before(self, stage: str) -> Iterator[str]:
        if stage == "document" and stage not in self.report.earlier:
            typed = typed_numbers(self.scratch)
            self.report.typed = [each.sentence for each in typed]
            for question in unsettled(typed, self.study.settings.paper):
                yield f"{question.evidence} The authors have not stood by them."

    def _after(self, stage: str, kernel: Kernel) -> Iterator[str]:
        """What the stage's notebook does not show."""
        scratch, is_ours = self.scratch, stage not in self.report.earlier
        in_sandbox = partial(_in_kernel, kernel=kernel)
        verifying = Verifying(scratch, self.full, self.report.from_prepared, is_ours, self.progress, in_sandbox)
        yield from kind_of(scratch).verify(stage, verifying)
        if stage == "review" and is_ours:
            yield from texts.response(scratch)
        elif stage == "document":
            self.report.is_text_replayed = is_ours or scratch.has(layout.TEXT)
            if self.report.is_text_replayed and not is_ours:
                self.report.typed = texts.statistics_in_wording(scratch)
                yield from _in_kernel(texts.as_worded, kernel)

    def _advice(self, stage: str) -> list[str]:
        if (release := self.report.earlier.get(stage)) is None:
            return [f"The {stage} stage was replayed from {SOURCES[stage]}."] if stage in SOURCES else []
        return [
            f"Release {release} ran the {stage} stage, and this is {__version__}, which may have corrected "
            f"it. Verify with {release}, or run the stage again with `scientist run --from {stage}`."
        ]

    def _replayed(self, stage: str, notebook: NotebookNode, kernel: Kernel) -> list[str]:
        study, scratch = self.study, self.scratch
        state = scratch.path(layout.STATE).read_bytes()
        executed = replay.replayed(scratch, stage, notebook, kernel)
        scratch.path(layout.notebook(stage)).write_bytes(encoded(executed))
        # What to compare is not left to the study's own records, which could simply omit a file.
        listed, made = (each.state.finished[stage].outputs for each in (study, scratch))
        notebooks = [path.relative_to(scratch.root).as_posix() for path in scratch.root.glob(layout.notebook("*"))]
        remakes = replay.how_replayed(stage, study) != "shows"
        names = list(dict.fromkeys([*listed, *made, *notebooks] if remakes else notebooks))
        is_earlier = stage in self.report.earlier
        compared = [name for name in names if not (is_earlier and name.endswith(".ipynb"))]
        found = [
            f"{name} is made by the {stage} stage, but {layout.STATE} does not list it."
            for name in made
            if name not in listed
        ]
        found += [problem for name in compared for problem in self._differences(name, is_earlier)]
        # Later stages start from the stored values, so that a difference within tolerance cannot flip a digit.
        restored = names if study.format == layout.FORMAT else compared  # An earlier format's notebooks do not run.
        for name in filter(study.has, (*restored, layout.QUESTIONS)):
            shutil.copyfile(study.path(name), scratch.path(name))
        scratch.path(layout.STATE).write_bytes(state)
        return found

    def _differences(self, name: str, is_earlier: bool) -> list[str]:
        study, stored, fresh = self.study, self.study.path(name), self.scratch.path(name)
        try:
            if not (stored.is_file() and fresh.is_file()):
                found = ["its notebook did not make it again" if stored.is_file() else "it is missing"]
            elif not name.endswith(".ipynb") and file_fingerprint(stored) == file_fingerprint(fresh):
                found = []
            elif name.endswith(".parquet"):
                found = list(differences.in_tables(pd.read_parquet(stored), pd.read_parquet(fresh)))
                source = [file for file in study.settings.data if Path(file).stem == stored.stem]
                name = f"{name}, made from {source[0]}" if source else name
            elif name.endswith(".json"):
                old, new = json.loads(stored.read_bytes()), json.loads(fresh.read_bytes())
                found = list(differences.in_records(old, new, may_add=is_earlier))
            elif name.endswith((".md", ".py", ".csv", ".toml")):
                found = list(differences.in_text(stored, fresh))
            else:
                found = list(filter(None, [comparing.difference(name, stored.read_bytes(), fresh.read_bytes())]))
        except (ValueError, OSError, ScientistError) as error:
            found = [f"it cannot be read ({str(error)[:100]})"]
        return [f"{name}: {difference}." for difference in found[:MOST_OF_A_FILE]]
