"""What is wrong with a sentence whatever it means: unknown references, citations and mentions, and markup."""

import re
from collections.abc import Iterator

from ai_scientist_nb.agents.prose import markup_problems
from ai_scientist_nb.documents.references import MENTION
from ai_scientist_nb.writeup.reading.grounds import HEADING, Grounds, PaperSentence

TYPED_FLOAT = re.compile(r"\b(?:Figure|Fig\.|Table|Equation) \d+")
ADDRESS = re.compile(r"\\cite|https?://[^\s)]*\w|\bwww\.[^\s)]*\w|\b10\.\d{4,9}/[^\s)]*\w")


def malformations(sentence: PaperSentence, grounds: Grounds) -> Iterator[str]:
    """Say what is wrong with the form of a model's sentence, in words for that model."""
    text, notes = sentence.text, "\n".join(grounds.notes)
    if sentence.place in ("title", HEADING) and (sentence.references or sentence.keys):
        yield "A title or a heading holds no reference or citation."
    for name in sentence.references:
        if name not in grounds.values and name not in grounds.blocks:
            yield f"There is no {{{{{name}}}}}."
    yield from markup_problems(text, notes)
    yield from (f"There is no passage of @{key} to cite." for key in sentence.keys if not grounds.passages(key))
    yield from (f"There is no {found[0]}." for found in MENTION.finditer(text) if found[0] not in grounds.mentions)
    yield from (f'"{found}" points outside the library.' for found in ADDRESS.findall(text) if found not in notes)
    if found := TYPED_FLOAT.search(text):
        yield f'Do not type "{found[0]}": figures, tables and equations are numbered later.'
