"""What a paper must report and its draft does not. Code's own sentence stands in for each."""

import re
from dataclasses import replace

from ai_scientist_nb.documents.references import MENTION, REFERENCE
from ai_scientist_nb.writeup.draft import Draft
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.reading.claims import marks_unplanned
from ai_scientist_nb.writeup.report import Required

BODY = ("methods", "results")


def required(context: WritingContext) -> list[Required]:
    """Return all that the Methods or Results must hold, which the writer is told beforehand."""
    return [*context.report.required, *(replace(each, any_of=((each.stand_in,),)) for each in _unlabelled("", context))]


def omissions(draft: Draft, context: WritingContext) -> list[Required]:
    """Return what is required and is in neither the Methods nor the Results, with what only code may word."""
    text = " ".join(passage.text for passage in draft.passages if passage.section in BODY)
    used = {*REFERENCE.findall(text), *MENTION.findall(text)}
    used |= {name.partition(".")[0] for name in used}  # So that any reference of a topic can be asked for.
    missing = [each for each in context.report.required if not any(used >= set(names) for names in each.any_of)]
    headings = " ".join(passage.heading for passage in draft.passages if passage.section in BODY and passage.text)
    is_told = any(marks_unplanned(each.claims) and each.sentence in text for each in draft.readings)
    return [*_unwritten(draft, context), *missing, *_unlabelled(f"{headings} {text}", context, is_told)]


def _unwritten(draft: Draft, context: WritingContext) -> list[Required]:
    if any(passage.text for passage in draft.within("methods")):
        return []
    names = ["sample.description", "plan.description", *(f"{name}.method" for name in context.topics)]
    return [Required("the Methods", "methods", name) for name in names if context.report.values.get(name)]


def _unlabelled(text: str, context: WritingContext, is_told: bool = False) -> list[Required]:
    """A text marks later work by its role's name. Supporting work `is_told` in any words that the reader took so.

    That is known only once it has been read, so this is never sent back.
    """
    roles = dict.fromkeys(item.role for item in context.report.recorded if item.role)
    wording = {
        "supporting": "the one sentence that calls the other analyses supporting",
        "exploratory": 'which analyses were "exploratory", in that word',
    }
    return [
        Required(wording[role], "methods", f"study.{role}")
        for role in roles
        if not (is_told and role == "supporting") and not re.search(rf"(?i)\b{role}\b", REFERENCE.sub("", text))
    ]
