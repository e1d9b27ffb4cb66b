"""The cells that a solved task leaves behind."""

import html
import re
from dataclasses import asdict

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from ai_scientist_nb.agents.cell_loop import Solution
from ai_scientist_nb.documents.markdown import escape, fenced


def cells_for(solution: Solution, author: str, task_id: str, spent: str = "") -> list[NotebookNode]:
    """Return a cell that gives an account of the tries and, if one was accepted, a cell of its code."""
    marks = {"author": author, "task": task_id}
    account = new_markdown_cell(account_of(solution, author, spent), id=f"{task_id[:54]}-account")
    failed = [asdict(attempt) | {"lasting": list(attempt.lasting)} for attempt in solution.failed]
    account.metadata.scientist = marks | {"failed": failed}
    if solution.code is None:
        return [account]
    code = new_code_cell(solution.code, id=f"{task_id[:54]}-code")
    code.metadata.scientist = marks | {"critique": solution.critique, "accepted": solution.code}
    return [account, code]


def headline(solution: Solution, author: str, spent: str = "") -> str:
    """Say in a line who wrote the code, after how many failed tries, and at what cost."""
    count = len(solution.failed)
    tries = f"{count} failed {'try' if count == 1 else 'tries'}" if count else ""
    first = f"No code by {author} was accepted" if solution.code is None else f"Written by {author}"
    return " · ".join(filter(None, [first, tries, spent]))


def not_undone(solution: Solution) -> str:
    """Say what the failed tries did that could not be undone, if anything."""
    lasting = dict.fromkeys(effect for attempt in solution.failed for effect in attempt.lasting)
    return f"Not undone after a failed try: {'; '.join(lasting)}." if lasting else ""


def account_of(solution: Solution, author: str, spent: str = "") -> str:
    """Describe the tries in Markdown, folded away once one is accepted. What could not be undone always shows."""
    summary = html.escape(headline(solution, author, spent))
    summary = re.sub(r"[$`\\\n]", lambda found: f"<span>&#{ord(found[0])};</span>", summary)
    parts = [f"<details{' open' if solution.code is None else ''}><summary>{summary}</summary>"]
    if solution.critique:
        parts.append(f"**Critique.** {escape(solution.critique)}")
    for number, attempt in enumerate(solution.failed, 1):
        code = fenced(attempt.code, "python") if attempt.code else ""
        parts += [f"**Try {number}**", code, "**What went wrong**", fenced(attempt.problem)]
    return "\n\n".join(filter(None, [*parts, "</details>", escape(not_undone(solution))]))
