"""A notebook for each candidate: where it came from, what failed on the way, its code, and how it scored."""

import re

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from ai_scientist_nb.documents.markdown import fenced
from ai_scientist_nb.execution.notebooks import encoded
from ai_scientist_nb.search.baselines import NOT_CODE
from ai_scientist_nb.search.development import CandidateRun
from ai_scientist_nb.search.record import SearchTask

ORIGINS = {
    "baseline": "A baseline.",
    "user": "Your own candidate.",
    "initial": "One of the first ideas.",
    "builds": "An idea of round {round} that builds on {parents}.",
    "explores": "An idea of round {round} that goes where no earlier one had.",
    "control": "A control, made once the winner was fixed.",
    "ablation": "The winner, {parents}, with one thing taken out.",
}
SCORING = """from ai_scientist_nb.stages import validation_score

validation_score(fit_predict)"""
ABOUT_SCORING = (
    "The next cell trains the code above on the search's folds, in this kernel and with no sandbox. "
    "To enter a changed version, save a copy of this notebook in the study's `candidates` folder, and search again."
)


def notebook_of(entry: CandidateRun, task: SearchTask) -> bytes:
    """Return the file of a candidate's notebook."""
    candidate = entry.candidate
    parents = ", ".join(f"[{name}]({name}.ipynb)" for name in candidate.parents)
    origin = ORIGINS[candidate.origin].format(round=candidate.round, parents=parents)
    origin += f" Written by {_text(candidate.model)}." if candidate.model else ""
    passages = {
        "about": f"# {candidate.id}: {_text(candidate.title)}\n\n{origin}\n\n{_text(candidate.idea)}",
        "plan": candidate.plan and f"## Plan\n\n{_text(candidate.plan)}",
        **{f"reflection-{n}": f"**On reflection:** {_text(said)}" for n, said in enumerate(entry.reflections, 1)},
        **{
            f"failed-{n}": f"## Failed try {n}\n\n{fenced(each.code.rstrip(), 'python')}\n\n"
            + fenced(each.problem.rstrip(), "")
            for n, each in enumerate(entry.failed, 1)
        },
        "heading": "## Code",
    }
    cells = [new_markdown_cell(text.strip(), id=name) for name, text in passages.items() if text]
    cells.append(new_code_cell(entry.code.rstrip(), id="code"))
    if candidate.failure:
        outcome = f"It failed. {_text(candidate.failure)}"
    else:
        outcome = f"Validation {_text(task.metric_title)}: {candidate.validation:.5g}.\n"
        if len(task.targets) > 1:
            outcome += "".join(f"\n- {_text(name)}: {score:.5g}" for name, score in candidate.by_target.items())
    cells.append(new_markdown_cell(f"## Outcome\n\n{outcome}\n\n{ABOUT_SCORING}", id="outcome"))
    printed = [new_output("stream", name="stdout", text=entry.output)] if entry.output else []
    cells.append(new_code_cell(SCORING, id="score", outputs=printed, metadata={"tags": [NOT_CODE]}))
    lineage = candidate.model_dump(include={"id", "origin", "round", "parents"})
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return encoded(new_notebook(cells=cells, metadata={"kernelspec": kernel, "scientist": {"candidate": lineage}}))


def _text(words: str) -> str:
    """What a model or a user wrote is not markup."""
    return re.sub(r"([\\`*_\[\]<>$#|&~])", r"\\\1", words)
