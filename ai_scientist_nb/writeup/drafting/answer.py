"""The writer's answer to the question, for the terminal and the study's card."""

import re

from ai_scientist_nb.data.masking import for_print
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.draft import LEFT_OUT, UNCONFIRMED, latest_draft
from ai_scientist_nb.writeup.drafting.context import WritingContext


def answer_of(study: Study) -> str:
    """Return the writer's checked answer to the question as plain text, or "" if there is no whole one."""
    text = " ".join(each.text for each in latest_draft(study).within("answer"))
    # Under an author's own source the draft is not written again, so it may be of earlier results.
    if not text or LEFT_OUT in text or UNCONFIRMED in text or study.is_persons(layout.SOURCE):
        return ""
    plain = WritingContext.of(study).filled(re.sub(r" ?(?:\[[^\[\]]*@[^\[\]]*\]|\([^()]*@[^()]*\))", "", text))
    return "" if "{{" in plain or "@" in plain else for_print(re.sub(r"\\[()]|(?<=\w)[~^]", "", plain)) + "\n"
