"""A penguins study whose design stage asks two invented questions, with text that would be markup anywhere."""

import nbformat

from ai_scientist_nb.execution.notebooks import read_notebook
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.shipped import shipped
from support.studies import PENGUINS, PLAN

COLUMN = "=<img src=x> **größe** $a$ [x](y) `id`"
LONG = "an_unbroken_name_" * 9
STOP = "Weights of <i>two</i> kinds cannot be pooled. Give one table for each."
CELL = f"""
from ai_scientist_nb.study import answers
from ai_scientist_nb.study.questions import Option, Question

column, reading = {COLUMN!r}, stage.settings.reading
found = [
    Question(
        key=code,
        evidence=f"{{column}} holds {{code}} in 3 of 344 rows, far from its other values."
        + (" So does {LONG}, and it has more to say." * 2 if code == "-99" else ""),
        text=f"What does {{code}} stand for?",
        options=[
            Option(text="A missing value", setting={{"reading": {{"missing": [code]}}}}, stated=f"{{code}} was lost."),
            Option(text="A <b>real</b> value", setting={{"reading": {{"not_missing": [code]}}}}),
            Option(text="Another kind of weight, as in {LONG}", stop={STOP!r}),
        ],
    )
    for code in ("3750", "-99")
    if code not in reading.missing + reading.not_missing
]
answers.ask(stage, found)
"""


def asking_study(folder):
    """It has not been run. Five penguins weigh 3750 g, so the first answer decides whether n is 328 or 333."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    (plan := folder.with_name("asking.toml")).write_text(PLAN)
    with Request(folder, (str(PENGUINS),), plan=plan, settings={"model": "none", "offline": True}).applied() as study:
        notebook = read_notebook(shipped(layout.stage_template("design")))
        begun = next(n for n, cell in enumerate(notebook.cells) if "Stage.begin" in cell.source)
        notebook.cells.insert(begun + 1, nbformat.v4.new_code_cell(CELL, id="invented"))
        study.write(layout.stage_template("design"), nbformat.writes(notebook).encode(), imported=True)
    return study
