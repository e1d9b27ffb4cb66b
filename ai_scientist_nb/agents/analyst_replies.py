"""The analyst's replies, which are Markdown with fenced code, since code in JSON costs more and breaks more."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from markdown_it import MarkdownIt

from ai_scientist_nb.agents.cell_loop import Edit, apply_edits
from ai_scientist_nb.study.records import Record

ANSWER = "answer"
LONGEST_NAME = 40


class AnalystCell(Record):
    """A cell's name, its sentence of why, and its code."""

    name: str
    why: str
    code: str

    @property
    def defines(self) -> list[str]:
        """The variables that it sets at its top level, and its functions with their parameters."""
        try:
            body = ast.parse(self.code).body
        except (SyntaxError, ValueError):
            return []
        names = [f"{node.name}({ast.unparse(node.args)})" for node in body if isinstance(node, ast.FunctionDef)]
        targets = [part for node in body if isinstance(node, ast.Assign) for t in node.targets for part in ast.walk(t)]
        stored = [node.id for node in targets if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        return list(dict.fromkeys([*stored, *names]))


@dataclass
class AnalystReply:
    """What a reply asks for. `problems` are the parts of it that could not be carried out."""

    cells: dict[str, AnalystCell] = field(default_factory=dict)
    withdrawn: list[str] = field(default_factory=list)
    answer: str = ""
    problems: list[str] = field(default_factory=list)


@dataclass
class _Part:
    name: str
    words: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


def read_reply(text: str, known: Mapping[str, AnalystCell]) -> AnalystReply:
    """Read a reply, whose edits and withdrawals are of the `known` cells."""
    reply = AnalystReply()
    for part in _parts(re.sub(r"(?s)\A.*?</think>", "", text), len(known)):
        words, old = " ".join(" ".join(part.words).split()), reply.cells.get(part.name) or known.get(part.name)
        if part.name == ANSWER and not part.code:
            reply.answer = words
        elif part.code:
            why = words or (old.why if old else "")
            reply.cells[part.name] = AnalystCell(name=part.name, why=why, code="\n\n".join(part.code))
        elif part.edits and old:
            code, problems = apply_edits(old.code, part.edits)
            reply.problems += [f"{part.name}: {problem}" for problem in problems]
            reply.cells |= {} if problems else {part.name: old.model_copy(update={"code": code})}
        elif part.edits:
            reply.problems.append(f"There is no cell {part.name} to edit.")
        elif old and words.casefold().lstrip("*`_").startswith("withdraw"):
            reply.withdrawn.append(part.name)
    return reply


def _parts(text: str, earlier: int) -> list[_Part]:
    """Code with no heading above it is still a cell."""
    parts, is_heading = [_Part(f"step_{earlier + 1}")], False
    for token in MarkdownIt("commonmark").parse(text):
        if token.type in ("heading_open", "heading_close"):
            is_heading = token.type == "heading_open"
        elif token.type == "inline" and is_heading:
            name = "_".join(re.findall(r"[a-z0-9]+", token.content.casefold()))[:LONGEST_NAME]
            parts.append(_Part(name or f"step_{earlier + len(parts) + 1}"))
        elif token.type == "inline":
            parts[-1].words.append(token.content)
        elif token.type == "fence" and token.info.strip() == "diff":
            parts[-1].edits += _edits(token.content)
        elif token.type == "fence" and token.info.strip() in ("", "python", "py") and token.content.strip():
            parts[-1].code.append(token.content.strip("\n"))
    return parts


def _edits(diff: str) -> Iterator[Edit]:
    """Each run of lines that start with - is replaced by the run of lines with + that follows it."""
    runs = [(mark, "\n".join(line[1:] for line in run)) for mark, run in groupby(diff.splitlines(), lambda x: x[:1])]
    for (mark, old), (next_mark, new) in zip(runs, [*runs[1:], ("", "")], strict=False):
        if mark == "-" and old.strip():
            # A space after each mark is the model's habit, and no part of the code.
            is_spaced = all((len(line) - len(line.lstrip())) % 4 == 1 for line in old.splitlines()[:1])
            old, new = (re.sub(r"(?m)^ ", "", each) if is_spaced else each for each in (old, new))
            yield Edit(search=old, replace=new if next_mark == "+" else "")
