"""The passages of the library that the writer may cite, and the check of each citation against them."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, propose, reply_with
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.quotations import span_of
from ai_scientist_nb.literature.survey import Quotation
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.writeup.draft import CitablePassage, Citation
from ai_scientist_nb.writeup.drafting.context import WritingContext

Cited = tuple[str, str]


def sources_for(context: WritingContext, library: Library, most: int) -> list[CitablePassage]:
    """Choose the passages to cite: by each query in turn, a paper before its second passage, and none retracted."""
    queries = [context.question, *context.survey.topics, *(h.statement for h in context.topics.values())]
    rankings = [library.search(query, most // 3) + library.passages(query, most) for query in queries]
    found = [finding.quotation for finding in context.survey.findings][: most // 2]
    for hit in filter(None, chain.from_iterable(zip_longest(*rankings))):
        found.append(Quotation(key=hit.paper.key, text=hit.passage.text, page=hit.passage.page))
    usable = {each.text: each for each in found if each.key in library and not library[each.key].retracted}
    papers = {each.key: library[each.key] for each in usable.values()}
    return [
        CitablePassage(id=f"source-{n}", work=f"{papers[q.key].byline}, {papers[q.key].title}", quotation=q)
        for n, q in enumerate(list(usable.values())[:most], 1)
    ]


def check_citations(
    cited: Sequence[Cited], sources: Sequence[CitablePassage], model: Model, context: WritingContext
) -> list[Citation]:
    """Check each citation: the model points to the supporting words, and code finds them in the cited work."""
    handed = [source for source in sources if source.quotation.key in {key for _, key in cited}]
    verdict = reply_with(number=int, quotation=str, reason=str, supported=bool)

    def support(each: Any) -> Quotation | None:
        for passage in (source.quotation for source in handed if source.quotation.key == cited[each.number - 1][1]):
            if each.supported and (span := span_of(each.quotation, passage.text)):
                return passage.model_copy(update={"text": passage.text[slice(*span)]})
        return None

    def problems(reply: Any) -> list[str]:
        if sorted(each.number for each in reply.citations) != list(range(1, len(cited) + 1)):
            return [f"Give one entry for each number from 1 to {len(cited)}."]
        return []

    prompt = render("citations", context.study.root, sources=handed, cited=cited)
    try:
        reply = propose(model, prompt, reply_with(citations=list[verdict]), problems, tokens=150 * len(cited))  # type: ignore[valid-type]
    except Refused:
        return [Citation(sentence=sentence, key=key, reason="It could not be checked.") for sentence, key in cited]
    return [
        Citation(
            sentence=cited[each.number - 1][0],
            key=cited[each.number - 1][1],
            support=support(each),
            reason=each.reason if not each.supported else "" if support(each) else "No words of the source say this.",
        )
        for each in reply.citations
    ]
