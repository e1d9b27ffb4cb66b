"""An implementation's rows are screened as a search's are."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.implementing import request_for, script
from support.repeated import NAMINGS, visits
from support.studies import carry_out_in_process

from ai_scientist_nb.errors import NeedsPerson
from ai_scientist_nb.implement import digits
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.study.settings import Settings


def read(folder, table, target, **own):
    table.to_csv(file := folder / "table.csv", index=False)
    return Rows.read([file], Settings(seed=3, implement={"target": [target], **own}))


@pytest.mark.parametrize("names", NAMINGS.values(), ids=NAMINGS)
def test_a_unit_is_in_one_part_and_its_identifier_in_none(tmp_path, names):
    rows = read(tmp_path, (table := visits()).rename(columns=names), names["y"])
    units = [set(table.unit[part]) for part in rows.parts.values()]
    assert list(map(len, units)) == [48, 16, 16] and len(set.union(*units)) == 80
    assert list(rows.arrays) == list(names.values())[1:] and not rows.questions


@pytest.mark.parametrize("name", ["v8", "kopio"])
def test_a_leak_is_left_out_once_that_is_the_answer(tmp_path, name):
    table = visits().assign(**{name: lambda rows: np.where(rows.y, "a", "b")})
    [question] = read(tmp_path, table, "y").questions
    rows = read(tmp_path, table, "y", **question.options[0].setting["implement"])
    assert name not in rows.arrays and not rows.questions


def test_a_split_by_time_tests_on_the_latest_rows(tmp_path):
    table = visits().assign(v8=lambda rows: np.random.default_rng(0).permutation(len(rows)))
    rows = read(tmp_path, table, "y", split="time", split_by="v8")
    assert (np.diff(np.concatenate([rows.arrays["v8"][part] for part in rows.parts.values()])) == 1).all()


@pytest.mark.heavy
def test_the_question_comes_before_any_model_is_paid(tmp_path, model):
    visits().assign(v8=lambda rows: 1 - rows.y).to_csv(file := tmp_path / "table.csv", index=False)
    with pytest.raises(NeedsPerson, match="Will v8 be known"):
        carry_out_in_process(replace(request_for(tmp_path, script(model)), data=(str(file),)))
    assert not model.prompts


def test_the_files_own_questions_come_with_the_others_and_labels_beside_images_raise_none(tmp_path):
    table = visits().assign(v8=lambda rows: 1 - rows.y, age=lambda rows: rows.age.mask(rows.index < 9, -99))
    first, second = read(tmp_path, table, "y").questions
    assert "-99" in first.evidence.replace("−", "-") and "v8" in second.evidence
    (file := tmp_path / Path(digits.FILE).name).write_bytes(digits.content())
    assert not Rows.read([file], Settings(implement={"target": [digits.TARGET]})).questions
