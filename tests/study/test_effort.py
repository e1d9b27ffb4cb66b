from dataclasses import asdict

from ai_scientist_nb.study.effort import EFFORTS, MEANINGS
from ai_scientist_nb.study.settings import Settings


def test_every_count_has_a_meaning_and_none_falls_with_more_effort():
    quick, standard, thorough = (asdict(EFFORTS[level]) for level in ("quick", "standard", "thorough"))
    assert list(MEANINGS) == list(quick) and all(MEANINGS.values())
    assert [name for name in quick if not quick[name] <= standard[name] <= thorough[name]] == []


def test_the_built_in_model_is_quick_unless_told_otherwise():
    assert Settings().counts.finalists == 1
    assert Settings(model="other").counts.finalists == 3
    assert Settings(effort="thorough").counts.finalists == 5
