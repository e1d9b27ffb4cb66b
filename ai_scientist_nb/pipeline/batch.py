"""Run a table of studies side by side, and summarise them in one table."""

import contextlib
import csv
import io
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ai_scientist_nb.errors import BadInput, ScientistError, suggestion
from ai_scientist_nb.execution.executor import Executor, slots_that_fit
from ai_scientist_nb.pipeline import background, dispatch
from ai_scientist_nb.pipeline.background import Activity, StudyJob
from ai_scientist_nb.pipeline.status import findings_of, question_of
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import digest, read_text, write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import all_stages
from ai_scientist_nb.study.results import Results
from ai_scientist_nb.study.settings import Settings, from_environment

SUMMARY = "summary.csv"
MOST_STUDIES = 10_000
SENT_AT_ONCE = 32
MOST_BYTES = 20 * 2**20
BYTES_PER_STUDY = 800 * 2**20
SETTINGS = ("question", "field", "model", "base_url", "effort", "max_tokens", "max_cost", "max_minutes")
COLUMNS = ("name", "data", "plan", "notes", "guidance", *SETTINGS)
NUMBERS = ("n", "estimate", "ci_low", "ci_high", "statistic", "p", "p_adjusted")
SUMMARISED = ("study", "status", "problem", "question", "hypothesis", "statement", "verdict", "test", *NUMBERS)


@dataclass
class BatchRow:
    """One study of a batch, with how it ended and on which worker."""

    name: str
    job: StudyJob
    ended: Activity | None = None
    worker: str = ""


@dataclass
class Batch:
    """A table of studies, and the folder that holds them."""

    folder: Path
    rows: list[BatchRow]
    _workers: list["subprocess.Popen[str]"] = field(default_factory=list)

    @classmethod
    def read(cls, table: Path, folder: Path, settings: dict[str, Any], until: str | None = None) -> "Batch":
        """Read a table, whose paths start from its folder. `settings` hold for every row that gives none of its own."""
        Settings().updated(settings, "Settings")
        if until and until not in all_stages():
            raise BadInput(f'There is no stage "{until}"; {suggestion(until, all_stages())}')
        rows, lines = [], dict[str, int]()
        for line, cells in _cells_of(table):
            name = _name_of(cells)
            row = BatchRow(name, _job(cells, table.resolve().parent, folder.resolve() / name, settings, until))
            if lines.setdefault(name, line) != line:
                problem = f"Line {line} of {table.name} is the same study as line {lines[name]}. Give each a name."
                row.ended = Activity(state="failed", message=problem, exit_status=2)
            rows.append(row)
        return cls(folder, rows)

    def run(
        self,
        jobs: int | None = None,
        watch: Callable[[BatchRow], None] = lambda _: None,
        cluster: Executor | None = None,
    ) -> Path:
        """Run or resume the studies, close `cluster`, and return the path of the summary."""
        away = {id(row) for row in self.rows if cluster and not row.ended and dispatch.can_leave(row.job)}
        here = ThreadPoolExecutor(jobs or _jobs_that_fit([row for row in self.rows if id(row) not in away]))
        there = ThreadPoolExecutor(jobs or max(SENT_AT_ONCE, cluster.slots if cluster else 0))
        try:
            with cluster or contextlib.nullcontext():
                futures = [
                    there.submit(_send, row, cluster) if cluster and id(row) in away else here.submit(self._run, row)
                    for row in self.rows
                ]
                try:
                    for future in as_completed(futures):
                        watch(future.result())
                finally:
                    for future in futures:
                        future.cancel()
                    for worker in self._workers:
                        worker.terminate()
        finally:
            here.shutdown()
            there.shutdown()
            write_atomically(self.folder / SUMMARY, self._summary())
        return self.folder / SUMMARY

    def _run(self, row: BatchRow) -> BatchRow:
        if row.ended is None:
            # Each study has one core to itself at most, and more threads would only compete.
            with background.spawn(row.job, {"OMP_NUM_THREADS": "1"}) as worker:
                self._workers.append(worker)
                row.ended = background.reported(["", *(worker.stdout or [])][-1])
            if row.ended.state == "running":
                row.ended = Activity(state="failed", exit_status=1, message="It was killed, perhaps for memory.")
        return row

    def _summary(self) -> bytes:
        text = io.StringIO()
        writer = csv.DictWriter(text, [*SUMMARISED, "tokens", "cost"])
        writer.writeheader()
        for row in self.rows:
            writer.writerows({name: _inert(value) for name, value in line.items()} for line in _lines_for(row))
        return text.getvalue().encode("utf-8-sig")


def _send(row: BatchRow, cluster: Executor) -> BatchRow:
    row.ended, row.worker = dispatch.run(row.job, cluster)
    return row


def _jobs_that_fit(rows: list[BatchRow]) -> int:
    """One, if the model runs on this machine."""
    models = [str((from_environment() | row.job.settings).get("model", "builtin")) for row in rows]
    return 1 if any(model == "builtin" or "gguf" in model for model in models) else slots_that_fit(BYTES_PER_STUDY)


def _cells_of(table: Path) -> list[tuple[int, dict[str, str]]]:
    from ai_scientist_nb.data.delimited import parse

    if not table.is_file() or table.stat().st_size > MOST_BYTES:
        raise BadInput(f"{table} should be a CSV file of at most {MOST_BYTES:,} bytes, with one study to a row.")
    cells = parse(read_text(table), table.name).cells
    cells = cells.rename(columns=lambda name: "_".join(name.casefold().replace("-", " ").split()))
    for name in cells.columns:
        if name not in COLUMNS:
            raise BadInput(f'{table.name} has an unknown column "{name}"; {suggestion(name, COLUMNS)}')
    if len(cells) > MOST_STUDIES:
        raise BadInput(f"{table.name} has more than {MOST_STUDIES:,} rows. Split it into several batches.")
    return [(line, {name: text for name, text in row.str.strip().items() if text}) for line, row in cells.iterrows()]


def _name_of(cells: dict[str, str]) -> str:
    """It does not depend on the row's place, so that rows can be added or sorted between runs."""
    if "name" in cells:
        return layout.folder_name(cells["name"])
    what = [cells.get(column, "") for column in ("question", "field", "plan", "data", "model")]
    return f"{layout.folder_name(next(filter(None, what), ''))}-{digest(what)[:6]}"


def _job(cells: dict[str, str], base: Path, folder: Path, settings: dict[str, Any], until: str | None) -> StudyJob:
    def path(given: str) -> Path:
        return base / Path(given).expanduser()

    own: dict[str, Any] = {name: cells[name] for name in SETTINGS if name in cells}
    own |= {"guidance": {"all": cells["guidance"]}} if "guidance" in cells else {}
    data = filter(None, map(str.strip, cells.get("data", "").split(";")))
    return StudyJob(
        folder=folder,
        data=[name if name.startswith("example:") else str(path(name)) for name in data],
        plan=path(cells["plan"]) if "plan" in cells else None,
        notes=path(cells["notes"]) if "notes" in cells else None,
        settings=settings | own,
        until=until,
    )


def _lines_for(row: BatchRow) -> list[dict[str, Any]]:
    """One for each hypothesis, or a single one for a study that has no results."""
    state, message = (row.ended.state, row.ended.message) if row.ended else ("not run", "")
    line = {"study": row.name, "status": state, "problem": "" if state == "finished" else message}
    line["question"] = row.job.settings.get("question", "")
    try:
        study = Study.open(row.job.folder)
        findings = findings_of(study) if state in ("finished", "waiting") else []
        results = study.load(Results, layout.RESULTS).results if findings else {}
    except ScientistError:
        return [line]
    spent, lines = study.journal.spending(), []
    whole = line | {"question": question_of(study), "tokens": spent.tokens, "cost": spent.cost}
    for finding in findings:
        lines.append(whole | {"hypothesis": finding.id, "statement": finding.statement, "verdict": finding.outcome})
        if result := results.get(finding.id):
            lines[-1] |= result.model_dump(include={"test", *NUMBERS})
            lines[-1] |= dict(zip(("ci_low", "ci_high"), result.ci or (), strict=False))
    return lines or [whole]


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
