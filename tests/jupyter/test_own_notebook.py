"""`%scientist write`, for the notebook that is open."""

from pathlib import Path

import nbformat
import pandas as pd
import pytest
from support.studies import PENGUINS

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.jupyter.front_end import NOTEBOOK_KEY
from ai_scientist_nb.jupyter.own_notebook import requested
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.write.stage import WriteStage
from ai_scientist_nb.writeup.recorded.items import Recording

NO_MODEL = {"model": "none", "offline": True}


def open_in_lab(shell, *sources):
    cells = [{"id": f"c{place}", "type": "code", "source": source} for place, source in enumerate(sources)]
    shell.parent_header = {"metadata": {"cellId": "last", NOTEBOOK_KEY: {"name": "a/work.ipynb", "cells": cells}}}


def test_the_study_gets_the_files_that_the_code_reads_and_no_others(shell, tmp_path):
    Path("raw").mkdir()
    read = {"mine.py", "a.csv", "full.csv", "raw/b.tsv", "raw/s1.csv", "raw/s2.csv"}
    for name in (*read, "out.csv", "unnamed.csv", "raw/c.csv", "plot.png"):
        Path(name).write_text("x\n1\n")
    open_in_lab(
        shell,
        "import mine\npd.read_csv('a.csv').to_csv('out.csv')\npd.read_csv('out.csv')\nplt.savefig('plot.png')",
        f"%time pd.read_table(Path('raw') / 'b.tsv')\nols('y ~ a*b')\npd.read_csv('{tmp_path}/full.csv')",
        "[pd.read_csv(f'raw/s{n}.csv') for n in (1, 2)]",
        "%scientist start --data unnamed.csv",
    )
    with requested(None, (), None, NO_MODEL) as request:
        assert set(request.settings["write"]["paths"]) == read
        assert str(tmp_path) not in request.files[layout.OWN_NOTEBOOK].decode()
        assert request.folder == tmp_path / "studies" / "work" and request.settings["write"]["shown"]


def test_without_the_extension_the_saved_notebook_is_taken_or_its_name_is_asked_for(shell, monkeypatch):
    with pytest.raises(BadInput, match="%scientist write NOTEBOOK"), requested(None, (), None, NO_MODEL):
        pass
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("record.value('n', 1)")]), "saved.ipynb")
    monkeypatch.setenv("JPY_SESSION_NAME", "/anywhere/saved.ipynb")
    shell.parent_header = {"metadata": {"cellId": "last"}}
    with requested(None, (), None, NO_MODEL) as request:
        assert request.settings["write"]["notebook"] == "saved.ipynb" and not request.settings["write"]["shown"]


@pytest.mark.heavy
def test_a_notebook_that_records_nothing_gives_what_it_shows_but_no_rows_of_data(shell, sandboxed):
    shell.user_ns["birds"] = birds = pd.read_csv(PENGUINS, dtype={"sex": "category"})
    birds.to_csv("copy.csv")
    open_in_lab(
        shell,
        "birds.head()",
        "birds.nlargest(3, 'body_mass_g').reset_index(drop=True).assign(rank=[1, 2, 3])",
        "birds.iloc[7]",
        "mass = birds.groupby('sex').body_mass_g.mean()\nmass",
        "heaviest_mean = mass.max()\nheaviest_mean",
        "mass.plot.bar(title='Mass of each sex').figure",
        "from scipy import stats\nstats.ttest_1samp(birds.body_mass_g.dropna(), 4000)",
        "from statsmodels.formula.api import ols\nols('body_mass_g ~ sex', birds).fit().summary()",
        "birds.dropna().tail(3).round(0)",
        "birds.dropna().drop_duplicates('species').round(-1).rename(columns=str.upper)",
        "import pandas as pd\npd.read_csv('copy.csv').head(1).add_prefix('x')",
        "birds.groupby('species', as_index=False).body_mass_g.mean()",
    )
    with requested(None, "birds", None, NO_MODEL) as request, request.applied() as study:
        pass
    WriteStage(stage := Stage(study, "write")).run()
    stage.finish()
    table, value, figure, test, model, by_species = study.load(Recording, layout.RECORDED).items
    assert by_species.rows[0] == ["Adelie", pytest.approx(3700.66, abs=0.01)]
    means = birds.groupby("sex").body_mass_g.mean()
    assert dict(table.rows) == pytest.approx(means.to_dict()) and table.label == "body mass g by sex"
    assert (value.label, value.value, value.cell) == ("heaviest mean", pytest.approx(means["male"]), "cell-5")
    assert figure.label == "Mass of each sex" and test.columns == ["statistic", "df", "p"]
    assert model.label == "OLS Regression Results (from body mass g, sex)" and "< .001" in model.rows[1]
