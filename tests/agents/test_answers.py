import pytest
from markdown_it import MarkdownIt

from ai_scientist_nb.agents.answers import ShownNumbers, for_reader, unshown
from ai_scientist_nb.agents.task_styles import TaskReply, read_task_reply

OUTPUT = "mean 4207.057\nslope -0.4512\nshare 0.3371 0.52\np 2.34e-07\nn 344\ntotal 1,250,400\nyear 2009"


@pytest.mark.parametrize(
    "words",
    [
        "The mean is 4207.06 g, 4,207 g or about 4,200g (n = 344), in 2009.",
        "The slope is −0.45, so it falls by .451.",
        "That is 33.7%, 34 percent, or 34-52%.",
        "p = 2.3e-07, 2.3 × 10^-7 or 2.34 × 10⁻⁷, so p < .001.",
        "The 95% CI excludes 0, for x_25 and CO2 and R² and R^2.",
        "7. About 1.25 million, or 1,250,400.\n```python\nx = 77\n```",
    ],
)
def test_shown_numbers_may_be_rounded_and_written_in_other_ways(words):
    assert unshown(words, ShownNumbers.of(OUTPUT)) == []


@pytest.mark.parametrize(
    ("words", "number"),
    [
        ("The mean is 4207.2.", "4207.2"),
        ("The mean is 4,300g.", "4,300"),
        ("There are 300.", "300"),
        ("The share is -0.34.", "-0.34"),
        ("The share is 33.7.", "33.7"),
        ("It is 95% of them.", "95"),
        ("It is 7% of them.", "7"),
        ("p = 2.3e-08", "2.3e-08"),
        ("p < .00000001", ".00000001"),
        ("It is 344 million.", "344 million"),
        ("It is **_61.5_** or so.", "61.5"),
        ("It is:\n```\nmean 61.5\n```", "61.5"),
        ("Forty-two are left.", "Forty-two"),
    ],
)
def test_other_numbers_are_found(words, number):
    assert unshown(words, ShownNumbers.of(OUTPUT)) == [number]


def test_a_bound_needs_a_value_on_its_side():
    assert unshown("p < .05 and p > .01", ShownNumbers.of("0  0.2\n1  0.7")) == [".05"]


def test_an_answer_cannot_fetch_an_address():
    words = "**Bold** ![a](http://x.invalid) <img src=x> \\<img src=y> \\![b][c]\n\n[c]: http://x.invalid"
    html = MarkdownIt().render(for_reader(words))
    assert "<img" not in html and "<strong>Bold" in html


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("```python\nx = 1\n```\n### answer\nIt is 1.", TaskReply("cell", "x = 1", "It is 1.")),
        ("```python\n# answer\nx = 1\n```", TaskReply("cell", "# answer\nx = 1")),
        ("### Answer\nLike so:\n```python\nx\n```", TaskReply("answer", words="Like so:\n```python\nx\n```")),
        ("<think>Hm.</think>### redo\nNo.\n```py\ny\n```", TaskReply("redo", "y", "No.")),
        ("Fine.\n\n### question\nWhich?", TaskReply("question", words="Which?")),
        ("### question\nIt is 5.", TaskReply("answer", words="It is 5.")),
    ],
)
def test_replies_are_read(text, reply):
    assert read_task_reply(text) == reply
