"""Reference code: GitHub on loopback, local folders, and the mapping of concepts to both and to papers."""

import io
import json
import time
import zipfile
from datetime import UTC, datetime

import pytest
from support.implementing import CONCEPTS, INSTRUCTION, request_for, script
from support.stand_in import Served, work

from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.implement import mapping
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.record import Cited, Concept, Implementation, ImplementTask
from ai_scientist_nb.implement.repositories import ReferenceCode
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.literature.library import Library, Text
from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.platforms.codebases import Codebase
from ai_scientist_nb.platforms.github import GitHub

pytestmark = pytest.mark.usefixtures("own_cache")

SEARCH = "/github/search/repositories"
TITLE = "Biased estimation for nonorthogonal problems"
SOLVERS = '''open(__file__ + ".ran", "w")


def lasso_path(design, response):
    return None


def solveRidge(design, response, penalty):
    """Weights under a squared penalty."""
    return solve(design.T @ design + penalty * eye(design.shape[1]), design.T @ response)
'''
FILES = {
    "README.md": "Linear models.",
    "LICENSE": "MIT License\n\nPermission is hereby granted, free of charge, to any person",
    "sklearn/__init__.py": "",
    "sklearn/solvers.py": SOLVERS,
    "sklearn/plots.py": "".join(f"def plot_{n}(axes):\n    axes.plot({n})\n" for n in range(9)),
}


def zipped(files, top="owner-name-1a2b3c/"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(top + name, text)
    return content.getvalue()


def written(folder, files, encode=str.encode):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode(text))
    return folder


def item(name, **fields):
    usual = {"description": "ridge regression", "stargazers_count": 10, "pushed_at": "2020-01-01T00:00:00Z"}
    return {"full_name": name, "archived": False, "license": None} | usual | fields


def found(web, services, items, **options):
    services.routes[SEARCH] = {"total_count": len(items), "incomplete_results": False, "items": items}
    for each in items:
        moved = Served(status=302, headers={"Location": f"{services.url}/codeload/{each.get('full_name')}"})
        services.routes.setdefault(f"/github/repos/{each.get('full_name')}/zipball", moved)
    services.routes["/codeload/"] = zipped(FILES)
    shelf = ReferenceCode(["ridge regression"], [TITLE], **options)
    shelf.add_found(GitHub(web))
    return shelf


def test_each_criterion_lifts_a_repository_and_only_the_best_five_are_fetched(web, services):
    services.routes["/github/repos/a/documented/readme"] = "```\n" + "word " * 600
    services.routes["/github/repos/a/citing/readme"] = f"Code for *{TITLE.title()}* (1970)."
    items = [
        item("a/irrelevant", description=None),
        item("a/plain"),
        item("a/starred", stargazers_count=9000, license={"spdx_id": "Apache-2.0"}),
        item("a/recent", pushed_at=datetime.now(UTC).isoformat()),
        item("a/documented"),
        item("a/citing"),
        item("a/dormant", archived=True),
        item("../../user"),
        {"stargazers_count": "many"},
    ]
    ranked = found(web, services, items).ranked
    assert {each.name for each in ranked[:4]} == {"a/starred", "a/recent", "a/documented", "a/citing"}
    assert [(each.name, each.read) for each in ranked[4:]] == [
        ("a/plain", True),
        ("a/dormant", False),
        ("a/irrelevant", False),
    ]
    assert len(services.asked("/codeload")) == 5
    licences = {each.name: each.licence for each in ranked}
    assert (licences["a/starred"], licences["a/plain"], licences["a/dormant"]) == ("Apache-2.0", "MIT", "")


def test_a_repository_that_is_gone_or_broken_or_holds_the_answer_gives_way_to_the_next(web, services):
    services.routes["/github/repos/a/gone/zipball"] = Served(status=404)
    services.routes["/github/repos/a/broken/zipball"] = zipped(FILES)[:-30]
    services.routes["/github/repos/a/official/readme"] = "The code of our paper, Ridge Made Simple Again."
    items = [item(f"a/{name}") for name in ("gone", "broken", "official", "whole")]
    shelf = found(web, services, items, rival="Ridge made simple again")
    assert [each.name for each in shelf.read] == ["a/whole"]
    assert [note.split()[0] for note in shelf.notes] == ["a/official", "a/gone", "a/broken"]


def test_a_search_sends_plain_words_within_the_limit_and_the_token(web, services, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "a-token")
    services.routes[SEARCH] = {"items": []}
    GitHub(web).search('user:someone NOT "ridge" ' + " ".join(f"word{n}long" for n in range(60)))
    [request] = services.asked(SEARCH)
    assert request.query["q"].startswith("user someone ridge word0long") and len(request.query["q"]) <= 256
    assert request.headers["authorization"] == "Bearer a-token"


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_throttle_is_waited_out_and_a_long_one_is_noted(web, services, waits, status):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 3000}
    replies = [Served(status=status, headers={"retry-after": "7"}), {"items": [item("a/b")]}]
    services.routes[SEARCH] = [*replies, Served(status=status, headers=spent)]
    assert [each.name for each in GitHub(web).search("ridge")] == ["a/b"] and max(waits) == pytest.approx(7)
    shelf = ReferenceCode(["lasso", "elastic net"], [])
    shelf.add_found(GitHub(web))
    assert shelf.notes == ["GitHub was skipped: it is limiting requests; GITHUB_TOKEN takes a key."]
    assert len(services.asked(SEARCH)) == 3


def test_a_folder_as_saved_on_any_system_reads_like_its_zip(tmp_path):
    litter = {"._x.py": "", ".git/hook.py": "x = 1", "venv/lib.py": "x = 1", "weights.bin": "0"}
    folder = written(tmp_path / "models", FILES | litter, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "link.py").symlink_to(written(tmp_path, {"private.py": "x = 1"}) / "private.py")
    (tmp_path / "models.zip").write_bytes(zipped(FILES))
    assert Codebase.at(folder) == Codebase.at(tmp_path / "models.zip") == Codebase("models", FILES)
    assert Codebase.unzipped("models", Codebase.at(folder).zipped()) == Codebase("models", FILES)
    with pytest.raises(BadInput, match="holds no source code"):
        Codebase.at(written(tmp_path / "prose", {"README.md": "Soon."}))


def test_notebooks_other_languages_and_old_python_are_read_too():
    cells = [{"cell_type": "code", "source": ["%time\n", "def fit(): pass"], "metadata": {}, "outputs": []}]
    notebook = json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 4, "metadata": {}})
    files = {"a.ipynb": notebook, "b.R": "x <- 1\n" * 99, "c.py": "print 'old'", "d.ipynb": "{"}
    assert [(each.file, each.name, each.lines) for each in Codebase("", files).excerpts()] == [
        ("a.ipynb", "fit", (2, 2)),
        ("b.R", "", (1, 80)),
        ("b.R", "", (81, 100)),
        ("c.py", "", (1, 1)),
    ]


def test_a_concept_is_mapped_to_its_passage_and_to_code_in_a_local_folder(tmp_path, model, services):
    folder, formula = written(tmp_path / "models", FILES), "The ridge penalty gives w = (Z'Z + kI)^-1 Z'y."
    services.routes["/openalex/works"] = {"meta": {"count": 2}, "results": [work(1, TITLE), work(2, "Another paper")]}

    def choose(prompt):
        code, passage = ("C1", "P1") if "Ridge penalty" in prompt else ("none", "none")
        return {"reference_code": code, "passage": passage, "formula": "", "difference": "It has no intercept."}

    script(model).by_key["reference_code"] = choose
    with request_for(tmp_path, model, references=[folder], implement={"github": False}).applied() as study:
        with Library(study.root, offline=True) as library:
            key = library.add(Paper(title="Shrinkage"), Text(["An introduction.", formula])).key
        concepts = [{k: v for k, v in each.items() if k != "statement"} for each in CONCEPTS]
        concepts = [Concept(**each, source="instruction", quotation="") for each in concepts]
        team, task = (
            Team(Model("code", study.settings, study.journal, "implement")),
            ImplementTask(references=[Cited(title=TITLE)]),
        )
        brief = ImplementContext(team, task, Rows.of(study), "", Implementation(idea=INSTRUCTION, concepts=concepts))
        made = mapping.consulted(brief, study, ["ridge regression"])
    unmapped, ridge = map(Concept.model_validate, made["concepts"])
    assert (unmapped.source, unmapped.reference) == ("instruction", None)
    assert (ridge.source, ridge.page, ridge.quotation) == (key, 2, formula)
    code = ridge.reference
    assert (code.repository, code.file, code.name, code.lines) == (
        "models",
        "sklearn/solvers.py",
        "solveRidge",
        (8, 10),
    )
    assert [(each["name"], each["licence"], each["read"]) for each in made["repositories"]] == [("models", "MIT", True)]
    assert not list(tmp_path.rglob("*.ran")) and not services.asked("/github")
    brief.barred = set(made["packages"])
    assert "sklearn" not in brief.libraries and "scipy" in brief.libraries
    with Library(study.root, offline=True) as library:
        assert [paper.title for paper in library] == ["Shrinkage", TITLE]
