"""Five `%%scientist` tasks in a row under stock papermill: the tokens of each, and whether the answer is right.

Usage: python benchmarks/task_tokens.py MRT_cleaned_data.csv FOLDER, with the model in SCIENTIST_MODEL.
The data are Explore Science's (github.com/Explore-Science/VWM_Experiments), and so are the published means.
"""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

PUBLISHED = [1.911, 2.480, 2.938, 3.071]
TASKS = [
    "Keep the test trials that were not excluded, as `trials`. How many trials and people are there?",
    "For each person and angle, get the accuracy and the mean RT of the correct trials.",
    "Average those RTs over people, as a Series `mean_rt` by angle.",
    "Plot these means against angle, with 95% intervals across people.",
    "Test the effect of angle on the log of each person's mean RT.",
]
SPENT = "print(sum(c.prompt_tokens + c.generated_tokens for c in _session.context().journal.calls()))"

if __name__ == "__main__":
    data, folder = (Path(name).resolve() for name in sys.argv[1:])
    folder.mkdir(parents=True)
    first = f"""%load_ext ai_scientist_nb
import pandas as pd
mrt = pd.read_csv({str(data)!r})
from ai_scientist_nb.jupyter.session import SESSION as _session"""
    cells = [first, *(cell for task in TASKS for cell in (f"%%scientist\n{task}", SPENT)), "print(*mean_rt.round(3))"]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells)), metadata=kernel), folder / "in.ipynb")
    for name, model in (("out", {}), ("replay", {"SCIENTIST_MODEL": "none"})):
        environment = os.environ | {"SCIENTIST_ALLOW_UNSANDBOXED": "1"} | model
        command = [sys.executable, "-m", "papermill", "--no-progress-bar", "in.ipynb", f"{name}.ipynb"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        done = nbformat.read(folder / f"{name}.ipynb", 4).cells
        totals = [0, *(int(cell.outputs[0].text) for cell in done if cell.source == SPENT)]
        means = list(map(float, done[-1].outputs[0].text.split()))
        spent = [after - before for before, after in pairwise(totals)]
        print(name, "tokens:", spent if name == "out" else sum(spent[1:]), "means:", means, means == PUBLISHED)
