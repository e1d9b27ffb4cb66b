import pytest

from ai_scientist_nb.agents.proposals import repair_loop


@pytest.mark.parametrize(
    ("repairs", "ending", "checked"),
    [
        (["good", "unused"], ("good", ""), ["first", "good"]),
        (["a", "b", "c", "good"], ("c", "c is wrong"), ["first", "a", "b", "c"]),
        (["a", None, "good"], ("a", "a is wrong"), ["first", "a"]),
        (["a", "first", "good"], ("first", "first is wrong"), ["first", "a"]),
    ],
    ids=["it passes", "the repairs run out", "the repairer gives up", "a version comes back"],
)
def test_the_loop_ends(repairs, ending, checked):
    seen, replies = [], iter(repairs)

    def check(version):
        seen.append(version)
        return "" if version == "good" else f"{version} is wrong"

    assert repair_loop("first", check, lambda version, problem: next(replies), 3) == ending
    assert seen == checked
