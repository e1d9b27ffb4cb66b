"""Find the passages that reviewers quote, so that a revision is not sent the whole paper again."""

import re
from collections.abc import Sequence

from ai_scientist_nb.writeup.draft import Draft, DraftPassage
from ai_scientist_nb.writeup.drafting.context import WritingContext

# A quotation is from a passage with which it shares this many words in a row.
RUN = 4
OPENING_WORDS = 10


def for_revision(draft: Draft, quotations: Sequence[str], context: WritingContext) -> list[DraftPassage]:
    """Return the passages, with only the opening words of those that nobody quotes. Summaries stay whole."""
    quoted = [_words(each) for each in quotations]
    runs = {" ".join(words[at : at + RUN]) for words in quoted for at in range(max(1, len(words) - RUN + 1))}

    def shown(passage: DraftPassage) -> DraftPassage:
        text, words = " ".join(_words(context.filled(passage.text))), passage.text.split()
        if passage.section in ("title", "abstract", "answer") or len(words) <= OPENING_WORDS:
            return passage
        if any(run in text for run in runs):
            return passage
        return passage.model_copy(update={"text": " ".join([*words[:OPENING_WORDS], "…"])})

    return list(map(shown, draft.passages))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
