import contextlib
import io

import pytest

from ai_scientist_nb.agents.analyst import Analyst
from ai_scientist_nb.agents.analyst_replies import AnalystCell, read_reply
from ai_scientist_nb.execution.workbench import CellOutcome, Failure
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.journal import Journal
from ai_scientist_nb.study.settings import Settings


class Variables(dict):
    """A workbench in this process."""

    def run(self, code):
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, self)
        except Exception as error:  # noqa: BLE001
            return CellOutcome(failure=Failure(type(error).__name__, str(error)))
        return CellOutcome([{"output_type": "stream", "name": "stdout", "text": printed.getvalue()}])

    def checkpoint(self, code):
        pass

    def roll_back(self):
        self.clear()
        return []


def cell(name, code, language="python"):
    return f"### {name}\nWhy {name}.\n```{language}\n{code}\n```\n"


@pytest.fixture
def pursue(model, tmp_path):
    def pursue(*replies, turns=2):
        model.cells = list(replies)
        asked = Model("code", Settings(model="scripted", base_url=model.url), Journal(tmp_path / "calls"), "test")
        return Analyst(asked, Variables(), turns, outline="In short.").pursue("The context.", "The goal.")

    return pursue


def test_it_sees_outputs_and_errors_but_not_its_accepted_code_and_mends_by_an_edit(pursue, model):
    first = cell("sum", "total = 6 * 7\nprint(total)") + cell("half", "half = totl / 2") + cell("show", "print(half)")
    work = pursue(first, cell("half", "- totl\n+ total", "diff") + "### answer\nIt is half.")
    assert [each.output for each in work.kept] == ["42", "", "21.0"] and (work.failed, work.answer) == (
        [],
        "It is half.",
    )
    _, second = model.prompts
    assert "42" in second and "'totl' is not defined" in second and "The goal." not in second
    assert "6 * 7" not in second and "print(half)" not in second
    assert "response_format" not in model.requests[0]


def test_what_is_kept_runs_from_the_top_without_what_failed_or_was_withdrawn(pursue, model):
    first = (
        cell("a", "x = 1") + cell("b", "print(x)") + cell("c", "y = 2\n1 / 0") + cell("d", "print(y)") + cell("e", "1")
    )
    work = pursue(first, "### a\nWithdraw.")
    assert [each.cell.name for each in work.kept] == ["e"] and {each.cell.name for each in work.failed} == {*"bcd"}
    assert len(model.prompts) == 3 and "The context." not in model.prompts[2]


def test_a_change_that_breaks_a_cell_does_not_cost_the_cell(pursue):
    work = pursue(cell("a", "print(1)"), cell("a", "print(1 / 0)"))
    assert [each.output for each in work.kept] == ["1"]


def test_it_looks_first_and_sees_a_mended_cell_before_it_answers(pursue, model):
    replies = [cell("look", "print('a' * 2000)"), cell("fit", "print(6 * 7)"), cell("fit", "-7\n+9", "diff")]
    assert pursue(*replies, "### answer\nIt is so.", turns=4).answer == "It is so."
    first, second, _, last = model.prompts
    assert "In short." in first and "The goal." not in first and "The goal." in second and "a" * 2000 in second
    assert "\n54\n" in last and "your last reply" in last


def test_forbidden_code_is_not_run(pursue):
    assert "subprocess" in pursue(cell("a", "import subprocess")).failed[0].problem


def test_a_comment_in_code_is_no_heading_and_an_edit_that_misses_is_reported():
    known = {"old": AnalystCell(name="old", why="", code="x = 1")}
    reply = read_reply(cell("`New cell`", "### note\nx = 2") + cell("old", "-y = 1\n+y = 2", "diff"), known)
    assert {name: each.code for name, each in reply.cells.items()} == {"new_cell": "### note\nx = 2"}
    assert "occurs 0 times" in reply.problems[0]
