"""A table of whole sentences for a notebook. What a paper or a model wrote stays text in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

CELL = 'style="text-align: left; vertical-align: top; white-space: pre-line"'


@dataclass(frozen=True)
class TextTable:
    """Rows of text that a notebook shows whole and escaped."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    if_empty: str = "None."

    def __repr__(self) -> str:
        return "\n".join(" | ".join(map(str, row)) for row in (self.header, *self.rows)) if self.rows else self.if_empty

    def _repr_html_(self) -> str | None:
        def row(tag: str, cells: Sequence[object]) -> str:
            return f"<tr>{''.join(f'<{tag} {CELL}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

        head = f"<thead>{row('th', self.header)}</thead>" if any(self.header) else ""
        body = "\n".join(row("td", cells) for cells in self.rows)
        # The classes keep MathJax from reading two dollar signs as an equation.
        return f'<table class="tex2jax_ignore mathjax_ignore">{head}<tbody>{body}</tbody></table>' if body else None
