"""Format 1 to format 2, on a collection that release 0.1.1 stored as far as its verdicts.

Its 20 invented sessions came in a folder. It has a custom analysis, and its own analysis notebook.
"""

import ast
import json
import shutil

import nbformat
import pytest
from support.needs import ROOT
from support.studies import command, manuscript_in, replace_in, results_in, scientist

from ai_scientist_nb import stages
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.pipeline import replay, run
from ai_scientist_nb.study import layout, migration, trust
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.request import Request

OWN = "notebooks/stages/analysis.ipynb"


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "signatures"))
    shutil.unpack_archive(ROOT / "tests/fixtures/collection-format-1.zip", tmp_path / "study")
    return Study.open(tmp_path / "study")


def contents(folder, *left_out):
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if not name.startswith((".lock", ".cache", *left_out))}


def staleness(study):
    return {stage: study.why_stale(stage) for stage in study.route}


def modules_imported(path):
    cells = nbformat.read(path, 4).cells
    code = "\n".join(line for cell in cells if cell.cell_type == "code" for line in cell.source.splitlines())
    return {line.split()[1] for line in code.splitlines() if line.startswith(("from ai_sci", "import ai_sci"))}


def with_cell(study, source):
    notebook = nbformat.read(study.path(OWN), 4)
    notebook.cells.append(nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, study.path(OWN))
    migration.migrate(study)
    return nbformat.read(study.path(OWN), 4).cells[-1].source


def test_shipped_notebooks_import_from_the_public_module_alone():
    paths = list((ROOT / "notebooks/stages").glob("*.ipynb"))
    assert paths and all(modules_imported(path) == {"ai_scientist_nb.stages"} for path in paths)


@pytest.mark.parametrize("name", sorted(set(migration.PUBLIC_NAMES.values()) | set(stages.__all__)))
def test_each_public_name_is_there(name):
    assert getattr(stages, name).__doc__


def test_only_imports_change_and_nothing_becomes_stale(old):
    before, stale = contents(old.root), staleness(old)
    migration.migrate(old)
    assert (old.format, staleness(old)) == (2, stale)
    assert contents(old.path("history/format-1")) == {
        name: content for name, content in before.items() if not name.startswith(("private/", "incoming/"))
    }
    for name, content in contents(old.root, "history/", layout.STATE, layout.SETTINGS).items():
        if not name.endswith(".ipynb"):
            assert content == before[name]
            continue
        assert modules_imported(old.path(name)) == {"ai_scientist_nb.stages"}
        assert old.edited(name) == (name == OWN)
        was, now = json.loads(before[name]), json.loads(content)
        for cell in (*was["cells"], *now["cells"]):
            cell["source"] = [line for line in cell["source"] if not line.startswith("from ai_scientist_nb")]
        assert now == was


def test_a_notebook_that_was_edited_before_is_still_stale_and_still_edited(old):
    replace_in(old.path(OWN), "tables/sizes.csv", "tables/counts.csv")
    replace_in(old.path("notebooks/prepare.ipynb"), "stage.finish()", "stage.finish()  # Mine.")
    migration.migrate(old)
    assert old.why_stale("analysis") == f"{OWN} changed"
    assert old.edited("notebooks/prepare.ipynb") and "# Mine." in old.text("notebooks/prepare.ipynb")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "from ai_scientist_nb.research.document import Press as P  # Mine.",
            "from ai_scientist_nb.stages import DocumentStage as P  # Mine.",
        ),
        (
            "if True:\n    from ai_scientist_nb.research import (\n        intake,\n        prepare,\n    )",
            "if True:\n    from ai_scientist_nb.stages import intake\n    from ai_scientist_nb.stages import prepare",
        ),
        (
            "from ai_scientist_nb.study.stage import Stage, locate",
            "from ai_scientist_nb.stages import Stage\nfrom ai_scientist_nb.study.stage import locate",
        ),
        (
            "from ai_scientist_nb.research import custom_bench\nb = custom_bench.Bench.open()",
            "from ai_scientist_nb.stages import CustomContext\nb = CustomContext.open()",
        ),
        ("from ai_scientist_nb.execution.executor import Executor",) * 2,
        ("print('from ai_scientist_nb.research import intake')",) * 2,
    ],
)
def test_imports_are_rewritten_however_they_were_typed(old, source, expected):
    assert with_cell(old, source) == expected
    assert ast.parse(expected) and not list(migration.notes(old, 1))[1:]


def test_an_internal_import_that_is_gone_is_kept_and_named(old):
    line = "from ai_scientist_nb.research.flow import Sample"
    assert with_cell(old, line) == line
    assert list(migration.notes(old, 1))[1].startswith(f"{OWN} has `{line}`")


@pytest.mark.parametrize(
    "line",
    [
        "from ai_scientist_nb.agents.desk import Desk",
        "import ai_scientist_nb.study.search",
        "from ai_scientist_nb.research import custom_bench as cb",
        "from ai_scientist_nb.research import custom_bench, flow",
    ],
)
def test_an_import_that_cannot_be_rewritten_is_kept_and_named(old, line):
    assert with_cell(old, line) == line
    assert list(migration.notes(old, 1))[1].startswith(f"{OWN} has `{line}`")


def test_a_users_own_names_are_left_alone(old):
    code = "my_custom_bench.Bench.open()\nmine.custom_bench.Bench.open()\nself.easel = Easel.open()"
    assert with_cell(old, code) == code


def test_a_link_to_a_notebook_elsewhere_neither_stops_the_migration_nor_is_rewritten(old, tmp_path):
    shared = shutil.copy(old.path(OWN), tmp_path / "shared.ipynb")
    before = shared.read_bytes()
    (link := old.root / "notebooks/mine.ipynb").symlink_to(shared)
    migration.migrate(old)
    assert (old.format, link.is_symlink(), shared.read_bytes()) == (2, True, before)


@pytest.mark.parametrize(
    ("cell", "is_own"),
    [("# A remark.", False), ("from ai_scientist_nb.stages import resolve_name as print", True), ("%time 1", True)],
)
def test_a_migrated_notebook_counts_as_shipped_only_while_it_does_nothing_more(old, cell, is_own):
    migration.migrate(old)
    notebook = replay.stored_notebook(old, "prepare")
    notebook.cells.append(nbformat.v4.new_code_cell(cell))
    assert replay.own_code(old, {"prepare": notebook}) == (["notebooks/prepare.ipynb"] if is_own else [])


def test_a_damaged_notebook_is_left_as_it_is(old):
    old.path("notebooks/ideas.ipynb").write_text("{")
    migration.migrate(old)
    assert (old.format, old.text("notebooks/ideas.ipynb")) == (2, "{")


@pytest.mark.parametrize("writes", [0, 3, 8])
def test_a_migration_that_is_cut_short_is_finished_by_the_next(old, monkeypatch, writes):
    original, stale, write, left = old.text(OWN), staleness(old), migration.write_atomically, iter(range(writes))
    with monkeypatch.context() as patched, pytest.raises(StopIteration):
        patched.setattr(migration, "write_atomically", lambda *given: (next(left), write(*given)))
        migration.migrate(old)
    assert old.format == 1
    migration.migrate(old)
    assert (old.format, staleness(old), old.text(f"history/format-1/{OWN}")) == (2, stale, original)


@pytest.mark.parametrize("is_trusted", [False, True])
def test_trust_is_neither_gained_nor_lost(old, is_trusted):
    if is_trusted:
        trust.trust(old)
    assert "has format 2" in scientist("migrate", old.root).output
    assert (not trust.untrusted(old)) == is_trusted


def test_a_later_format_is_refused(old):
    old.change_settings({"format": 3})
    with pytest.raises(BadInput, match="has format 3"):
        Study.open(old.root)


@pytest.mark.heavy
def test_it_is_read_unchanged_and_then_runs_on_to_a_paper(old, sandboxed, tmp_path):
    before, results = contents(old.root), results_in(old.root)
    assert "supported" in scientist("status", old.root).output
    verified = scientist("verify", old.root)
    assert (verified.returncode, "Read notebooks/analysis.ipynb too" in verified.output) == (0, True), verified.output
    assert scientist("run", "--out", old.root).returncode == 3  # Its own notebook is not yet trusted.
    assert contents(old.root) == before

    scientist("trust", old.root)
    done = scientist("run", "--out", old.root)
    assert (done.returncode, "history/format-1" in done.output) == (0, True), done.output
    assert results_in(old.root) == results and "Cues raise recall" in manuscript_in(old.root)
    verified = scientist("verify", old.root)
    assert verified.returncode == 0, verified.output
    for name in ("analysis", "analysis-H2", "collect"):
        replayed = command("papermill", f"notebooks/{name}.ipynb", tmp_path / "out.ipynb", cwd=old.root)
        assert replayed.returncode == 0, replayed.output

    old.path("tables/sizes.csv").unlink()
    done = scientist("run", "--out", old.root, "--until", "analysis")
    assert (done.returncode, old.text("tables/sizes.csv").split()[1:]) == (0, ["cued,40", "uncued,40"]), done.output


def test_the_migration_is_reported_even_if_the_first_stage_fails(old, monkeypatch):
    def fail(*_, **__):
        raise BadInput("It broke.")

    trust.mark_as_made_here(old)
    monkeypatch.setattr(run.pauses, "attended", fail)
    events = []
    with pytest.raises(BadInput, match="It broke"):
        run.run_study(Request(old.root, ()), watch=events.append)
    assert "history/format-1" in events[0].notices[0]
