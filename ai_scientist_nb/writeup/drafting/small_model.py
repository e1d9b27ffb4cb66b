"""The few sentences that a small model is asked for, one closed question at a time."""

from typing import Any

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, propose, reply_with
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.common.comparisons import OF_SIZE
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.writeup.draft import DraftPassage
from ai_scientist_nb.writeup.drafting.context import WritingContext, compact
from ai_scientist_nb.writeup.drafting.repair import as_typed

# It copies any number that it sees, so it is told the findings in words.
FINDINGS = {
    "supported": "{claim}",
    "contradicted": 'The opposite of this was found: "{claim}"',
    "absent": 'No effect was found for this: "{claim}"',
    "inconclusive": 'The data could not settle whether this is true: "{claim}"',
}


def brief_passages(context: WritingContext, model: Model) -> list[DraftPassage]:
    """Write a short introduction, and a short discussion of each finding."""
    variables = context.report.subjects or ["the data"]
    text = _sentences(context, model, "introduction", [], ("background", "motivation"), variables=variables)
    passages = [DraftPassage(id="introduction-1", section="introduction", text=text)]
    for name, topic in context.topics.items():
        if wording := FINDINGS.get(topic.outcome):
            finding = f"{compact(topic.finding)}." if topic.finding else wording.format(claim=topic.statement)
            text = _sentences(context, model, "interpretation", [name], ("meaning", "next_step"), finding=finding)
            passages.append(DraftPassage(id=f"discussion-{name}", section="discussion", about=[name], text=text))
    return passages


def _sentences(
    context: WritingContext, model: Model, name: str, about: list[str], keys: tuple[str, ...], **facts: Any
) -> str:
    rules = ProseRules(context.given)

    def problems(reply: Any) -> list[str]:
        texts = [as_typed(text) for text in reply.model_dump().values()]
        if not all(texts):
            return ["Each part needs a sentence."]
        sentences = [sentence for text in texts for sentence in sentences_of(text)]
        found = [(*rules.problems(each), *context.overclaims(each, about)) for each in sentences]
        # It writes of one finding at a time, so a comparison of size is of that finding's measure.
        found += [tuple(context.reversals(each, about)) for each in sentences if OF_SIZE.search(each)]
        return list(dict.fromkeys(problem for each in found for problem in each))

    prompt = render(name, context.study.root, notes=context.notes, question=context.question, **facts)
    try:
        reply = propose(model, prompt, reply_with(**dict.fromkeys(keys, str)), problems, tokens=160)
    except Refused:
        return ""
    texts = map(as_typed, reply.model_dump().values())
    return " ".join(text[0].upper() + text[1:] + ("" if text[-1] in '.?!”"' else ".") for text in texts)
