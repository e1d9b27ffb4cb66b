"""The cells that a task leaves behind."""

import html
import re
from dataclasses import asdict

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell

from ai_scientist_nb.agents.solutions import Answer, Solution
from ai_scientist_nb.documents.markdown import escape, fenced


def cells_for(solution: Solution, author: str, task_id: str, spent: str = "") -> list[NotebookNode]:
    """Return a cell that gives an account of the tries, each accepted cell with its outputs, and any closing words."""

    def marked(cell: NotebookNode, kind: str, number: int = 1, **marks: object) -> NotebookNode:
        cell.id = f"{task_id[:52]}-{kind}{number if number > 1 else ''}"
        cell.metadata.scientist = {"author": author, "task": task_id, "kind": kind, "accepted": cell.source, **marks}
        return cell

    failed = [asdict(attempt) | {"lasting": list(attempt.lasting)} for attempt in solution.failed]
    cells = [marked(new_markdown_cell(account_of(solution, author, spent)), "account", failed=failed)]
    for number, ran in enumerate(solution.cells, 1):
        cells.append(marked(new_code_cell(ran.code), "code", number, critique=solution.critique))
        cells[-1].outputs = from_dict(ran.outcome.outputs)
    if answer := solution.answer:
        kind = "question" if answer.is_question else "answer"
        cells.append(marked(new_markdown_cell(closing_words(answer)), kind, answer=answer.model_dump()))
    return cells


def closing_words(answer: Answer) -> str:
    """Return an answer as Markdown, or a question with how to reply to it."""
    if answer.is_question:
        return f"**Question.** {answer.text}\n\n*Reply in a new task, or reword this one.*"
    return answer.text


def headline(solution: Solution, author: str, spent: str = "") -> str:
    """Say in a line who did the work, after how many failed tries, and at what cost."""
    count = len(solution.failed)
    tries = f"{count} failed {'try' if count == 1 else 'tries'}" if count else ""
    first = f"No code by {author} was accepted" if solution.is_empty else f"Written by {author}"
    return " · ".join(filter(None, [first, tries, spent]))


def not_undone(solution: Solution) -> str:
    """Say what the failed tries did that could not be undone, if anything."""
    lasting = dict.fromkeys(effect for attempt in solution.failed for effect in attempt.lasting)
    return f"Not undone after a failed try: {'; '.join(lasting)}." if lasting else ""


def unfinished(solution: Solution) -> str:
    """Say why a task that has cells was not finished, if it was not."""
    is_unfinished = solution.stopped and solution.cells
    return f"Not finished. {solution.stopped} The cells accepted before that are kept." if is_unfinished else ""


def account_of(solution: Solution, author: str, spent: str = "") -> str:
    """Describe the tries in Markdown, folded away once one is accepted. What could not be undone always shows."""
    summary = html.escape(headline(solution, author, spent))
    summary = re.sub(r"[$`\\\n]", lambda found: f"<span>&#{ord(found[0])};</span>", summary)
    parts = [f"<details{' open' if solution.is_empty else ''}><summary>{summary}</summary>"]
    if solution.critique:
        parts.append(f"**Critique.** {escape(solution.critique)}")
    for number, attempt in enumerate(solution.failed, 1):
        code = fenced(attempt.code, "python") if attempt.code else ""
        parts += [f"**Try {number}**", code, "**What went wrong**", fenced(attempt.problem)]
    notes = [escape(unfinished(solution)), escape(not_undone(solution))]
    return "\n\n".join(filter(None, [*parts, "</details>", *notes]))
