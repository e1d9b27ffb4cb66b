"""The project as a folder that stands on its own, with a README and what pytest needs to run its tests."""

import ast
from collections.abc import Iterable

from jinja2 import Template

from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.implement.harness import TEST_SEEDS
from ai_scientist_nb.implement.project import LIBRARIES, Files, imports_of, installed
from ai_scientist_nb.implement.record import IMPLEMENTATION, PROJECT_FOLDER, Implementation, project_file
from ai_scientist_nb.study.files import to_json
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.study.stage import Stage

CONFTEST = f"""import numpy as np
import pytest


@pytest.fixture(params={TEST_SEEDS})
def rng(request):
    return np.random.default_rng(request.param)
"""


def store(stage: Stage, record: Implementation, files: Files) -> None:
    assert record.blueprint
    readme = Template(shipped("templates/project/README.md.jinja").read_text("utf-8"), trim_blocks=True)
    used = {name for code in files.values() for name in imports_of(code)} | {"numpy"}
    everything = files | {
        "conftest.py": CONFTEST,
        "settings.json": to_json(record.blueprint.settings).decode(),
        "requirements.txt": "".join(f"{LIBRARIES[n]}~={v}\n" for n, v in installed().items() if n in used),
        "README.md": readme.render(record=record, text=escape),
    }
    for name, content in everything.items():
        if name not in record.edited:
            stage.save(project_file(name), content.encode())
    for name in stage.study.state.written:
        if name.startswith(f"{PROJECT_FOLDER}/") and name not in map(project_file, everything):
            stage.study.remove(name)
    stage.save(IMPLEMENTATION, record)


def edited_files(study: Study, names: Iterable[str]) -> Files:
    """A slip of the keyboard is refused here, before it costs the results that the study has."""
    files = {name: study.text(project_file(name)) for name in names if study.is_persons(project_file(name))}
    for name, code in files.items():
        try:
            ast.parse(code)
        except SyntaxError as error:
            raise BadInput(
                f"{project_file(name)}, line {error.lineno}: {error.msg}. Mend it, or delete it for the model's."
            ) from error
    return files


def stored_files(study: Study) -> Files:
    folder = study.path(PROJECT_FOLDER)
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*.py")]
    return {name: study.text(project_file(name)) for name in names}
