from types import SimpleNamespace

import pytest

from ai_scientist_nb.jupyter.facts import Fact, answer
from ai_scientist_nb.study.journal import Journal
from ai_scientist_nb.study.settings import Settings

PARTICLES, PEOPLE = Fact("Particles were counted."), Fact("Forty participants were seen, and each was planned for.")


@pytest.mark.parametrize("question", ["Who participated?", "What was the plan?"])
def test_without_a_model_a_fact_is_found_by_its_words_and_not_their_first_letters(question, tmp_path):
    study = SimpleNamespace(settings=Settings(model="none"), journal=Journal(tmp_path / "journal.jsonl"))
    assert answer(question, [PARTICLES, PEOPLE], study) == [PEOPLE]
