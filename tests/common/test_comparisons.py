import pytest

from ai_scientist_nb.common.comparisons import levels_in, stem


@pytest.mark.parametrize(
    "words",
    [
        "smokers smoking smoked",
        "coastal coast",
        "rainy rain",
        "class classes",
        "runner running run",
        "control controlled",
        "educated education",
        "animal animals",
        "analysis analyses",
    ],
)
def test_the_forms_of_a_word_share_a_stem(words):
    assert len(set(map(stem, words.split()))) == 1


def test_a_stem_begins_a_name_that_runs_words_together():
    assert "salaryusd".startswith(stem("salary"))


def test_a_level_is_found_in_another_form_but_not_in_another_word():
    assert levels_in("Do those who run sleep more than swimmers?", ["swimming", "running"]) == ["running", "swimming"]
    assert levels_in("Is the yield higher in the plan?", ["plane", "train"]) == []
