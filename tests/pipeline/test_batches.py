import csv

import pytest
from support.studies import PLAN, scientist

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.pipeline.batch import Batch


@pytest.mark.heavy
def test_a_batch_carries_on_past_a_bad_row_and_resumes(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    (tmp_path / "many.csv").write_text(
        "Name;Question;Plan;Data\nbad;=1+1;plan.toml;gone.csv\ngood;;plan.toml;example:penguins\n"
    )

    def run():
        done = scientist("batch", "many.csv", "--model", "none", "--offline", "--until", "analysis", cwd=tmp_path)
        assert done.returncode == 1 and "1 finished" in done.output, done.output
        return list(csv.DictReader((tmp_path / "studies/many/summary.csv").read_text("utf-8-sig").splitlines()))

    bad, good = first = run()
    assert (bad["status"], bad["question"]) == ("failed", "'=1+1") and "gone.csv" in bad["problem"]
    assert (good["verdict"], float(good["estimate"])) == ("supported", pytest.approx(683.41, abs=0.01))
    results = tmp_path / "studies/many/good/results.json"
    written = results.stat().st_mtime_ns
    assert run() == first and results.stat().st_mtime_ns == written


def test_a_misspelt_column_is_refused_and_a_repeated_row_fails_alone(tmp_path):
    (table := tmp_path / "many.csv").write_text("qestion,data\nWhy?,a.csv\n")
    with pytest.raises(BadInput, match='did you mean "question"'):
        Batch.read(table, tmp_path, {})
    table.write_text("question,data\nWhy?,a.csv\nWhy?,b.csv\nWhy?,a.csv\n")
    rows = Batch.read(table, tmp_path, {}).rows
    assert [bool(row.ended) for row in rows] == [False, False, True] and "line 2" in rows[2].ended.message
