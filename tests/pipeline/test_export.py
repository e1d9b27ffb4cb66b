import hashlib
import json
import zipfile
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support.pages import readable
from support.studies import replace_in, results_in, scientist

from ai_scientist_nb.cli.export import export
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.pipeline.export.named_columns import naming_texts
from ai_scientist_nb.pipeline.export.scrubbing import Renaming

EMAILS = [f"person{n}.surname@example.org" for n in range(24)]
PLAN = f"""[[hypothesis]]
id = "H1"
statement = "Scores rise."
formula = "score ~ time"
subject = "email"
where = "email != '{EMAILS[1]}'"

[[exclusion]]
where = "email == '{EMAILS[0]}'"
reason = "withdrew"
"""


def exporting(*arguments):
    return CliRunner().invoke(export, list(map(str, arguments)), catch_exceptions=False).output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_an_export_describes_every_file_and_holds_no_stray_file_or_local_path(finished, finished_original, tmp_path):
    (finished / "contacts.txt").write_text("private")
    before = contents(finished)
    said = exporting(finished)
    assert "prepared/penguins.parquet holds 344 rows of body_mass_g, sex." in said and contents(finished) == before
    archive = zipfile.ZipFile(tmp_path / "moved study.zip")
    files = {name.removeprefix("moved study/"): archive.read(name) for name in archive.namelist()}
    assert {"manuscript/manuscript.html", "results.json", "notebooks/analysis.ipynb", "README.md"} <= files.keys()
    assert not [name for name in files if name.startswith(("data/", "contacts"))]
    assert files["manuscript/manuscript.md"] == (finished / "manuscript/manuscript.md").read_bytes()
    assert not [name for name, content in files.items() if str(finished_original).encode() in content]
    assert f"\npandas=={pd.__version__}\n" in files["requirements.txt"].decode()
    graph = {each["@id"]: each for each in json.loads(files.pop("ro-crate-metadata.json"))["@graph"]}
    assert graph["ro-crate-metadata.json"]["conformsTo"] == {"@id": "https://w3id.org/ro/crate/1.1"}
    listed = {unquote(part["@id"]): graph[part["@id"]]["sha256"] for part in graph["./"]["hasPart"]}
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def test_an_export_never_vouches_for_an_altered_result(finished):
    replace_in(finished / "results.json", '"supported"', '"absent"')
    with pytest.raises(BadInput, match=r"results\.json changed after"):
        exporting(finished)


def test_an_export_overwrites_nothing_but_an_earlier_export(finished, tmp_path):
    (tmp_path / "mine.zip").write_text("mine")
    with pytest.raises(BadInput, match="not an earlier export"):
        exporting(finished, "--out", tmp_path / "mine.zip")
    assert (tmp_path / "mine.zip").read_text() == "mine"


@pytest.mark.heavy
def test_a_study_with_identifiers_exports_without_them_and_verifies_elsewhere(tmp_path):
    scores = np.random.default_rng(0).normal(np.tile([10, 12], 24)).round(2)
    pd.DataFrame({"email": np.repeat(EMAILS, 2), "time": ["a", "b"] * 24, "score": scores}).to_csv(
        tmp_path / "people.csv", index=False
    )
    (tmp_path / "plan.toml").write_text(PLAN)
    (tmp_path / "notes.md").write_text(f"{EMAILS[5]} came late.")
    given = ["--data", "people.csv", "--plan", "plan.toml", "--notes", "notes.md", "--model", "none", "--offline"]
    assert (done := scientist("run", *given, "--out", "study", cwd=tmp_path)).returncode == 0, done.output
    with pytest.raises(BadInput, match="cannot be exported raw"):
        exporting(tmp_path / "study", "--raw-data")
    assert "email (recoded)" in exporting(tmp_path / "study")
    archive = zipfile.ZipFile(tmp_path / "study.zip")
    assert [name for name in archive.namelist() if ".surname" in readable(name, archive.read(name))] == []

    archive.extractall(tmp_path / "received")
    assert results_in(tmp_path / "received/study") == results_in(tmp_path / "study")
    assert "verified from prepared data" in scientist("verify", tmp_path / "received/study").output


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("record.table('income', t, caption='age + income')", ""),
        ("said = f'income + {df.age.mean()}'; record.table('t', t, said)", "age"),
        ("rows['Those with income < 5'] = df['age']; axes.set_xlabel('income')  # income", "age"),
        ("rows[f'Mean of {n} + income'] = rows['Log income (age + 1)']", ""),
        ("smf.ols(f'{y} ~ C(age, Treatment(1)) + ' + 'np.log(income)', df)", "age income"),
        ("df.query(\"`body mass` > 3 and age not in (1, 2) or arm == 'a b'\")", "age arm body mass"),
        ("name = 'age'; plt.plot(df[name], label=name)", "age"),
    ],
)
def test_only_code_and_formulas_bring_a_column_into_an_export(code, named):
    columns = ["age", "arm", "body mass", "income"]
    said = "\n".join(naming_texts(code, columns))
    assert " ".join(name for name in columns if name in said) == named


def test_a_parquet_file_and_the_table_that_was_prepared_from_it_each_get_their_own_new_name():
    names = Renaming({"river.parquet": "file_1.parquet", "river": "table_1"})
    assert names("data/river.parquet prepared/river.parquet") == "data/file_1.parquet prepared/table_1.parquet"
    assert Renaming({"a.parquet": "file_1.parquet"})("prepared/without-1/a.parquet") == "prepared/without-1/a.parquet"
