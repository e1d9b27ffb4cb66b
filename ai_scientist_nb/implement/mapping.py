"""Tie each concept to the passage that gives its formula, and to the reference code that carries it out."""

import re
from collections.abc import Sequence
from typing import Any

from ai_scientist_nb.agents.proposals import Refused, one_of, reply_with
from ai_scientist_nb.implement.concepts import bad_latex
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.record import REFERENCE_FOLDER, Concept, ImplementTask
from ai_scientist_nb.implement.repositories import ReferenceCode
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.paper import folded
from ai_scientist_nb.literature.passages import Passage
from ai_scientist_nb.literature.screening import PaperScreener
from ai_scientist_nb.literature.sources.database import Query
from ai_scientist_nb.literature.sources.full_text import full_text, is_open
from ai_scientist_nb.literature.sources.gathering import Gathering
from ai_scientist_nb.literature.sources.services import GITHUB
from ai_scientist_nb.literature.sources.web import Unavailable, Web
from ai_scientist_nb.platforms.codebases import Codebase, CodeExcerpt
from ai_scientist_nb.platforms.github import GitHub
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.stage import REMARK

CANDIDATES = 6
MOST_TITLES = 20
NONE = "none"


def consulted(brief: ImplementContext, study: Study, queries: Sequence[str]) -> dict[str, Any]:
    """Map the concepts. Return them, the ranked repositories, their packages' names, and what went wrong."""
    task, settings = brief.task, brief.team.model.settings
    with Library(study.root, settings.offline) as library, Web(settings) as web:
        notes = _fetch_cited(task, library, web)
        titles = {each.title for each in task.references} | {each.title for each in library if each.is_own}
        code = ReferenceCode(queries or [brief.record.title], sorted(titles), task.rival_title, notes=notes)
        code.add_local([Codebase.at(path) for path in sorted(study.root.glob(f"{REFERENCE_FOLDER}/[!.]*"))])
        if settings.implement.github and (reason := web.why_not(GITHUB)):
            print(f"{REMARK}GitHub was not searched: {reason}.")
        elif settings.implement.github:
            code.add_found(GitHub(web))
        return {
            "concepts": [each.plain() for each in _mapped(brief, library, code.read)],
            "repositories": [each.plain() for each in code.ranked],
            "packages": sorted(name for each in code.read for name in each.packages),
            "notes": code.notes,
        }


def _fetch_cited(task: ImplementTask, library: Library, web: Web) -> list[str]:
    """Look up the papers that a task names by title alone, with their full text. Returns what went wrong."""
    held = {folded(paper.title) for paper in library if library.text(paper.key)}
    titles = [each.title for each in task.references[:MOST_TITLES]]
    wanted = {folded(title): title for title in titles if folded(title) not in held}
    gathering, notes = Gathering(web, ("arxiv", "openalex")), []
    gathering.search([Query.of(title) for title in wanted.values()])
    for paper in gathering.papers:
        if folded(paper.title) in wanted:
            paper = library.add(paper)
            try:
                if is_open(paper) and web.settings.literature.full_text and not library.text(paper.key):
                    library.add(paper, full_text(web, paper))
            except Unavailable as error:
                notes.append(f"The full text of {paper.key} was not fetched. {error}")
    return gathering.notes + notes


def _mapped(brief: ImplementContext, library: Library, codebases: Sequence[Codebase]) -> list[Concept]:
    """Code finds the candidates and the model picks among them, so that nothing it points to can be made up."""
    excerpts = [excerpt for codebase in codebases for excerpt in codebase.excerpts()]
    texts = [_words(f"{each.name} {each.name} {each.file} {each.code}") for each in excerpts]
    rival = folded(brief.task.rival_title)

    def candidates(concept: Concept) -> tuple[Concept, list[Passage], list[CodeExcerpt]]:
        # A formula's letters would match any code, but its operators have names.
        operators = " ".join(re.findall(r"[A-Za-z]{4,}", concept.formula))
        topic = _words(f"{concept.name} {concept.id} {operators} {concept.quotation}")
        hits = [hit for hit in library.passages(topic, 3 * CANDIDATES) if folded(hit.paper.title) != rival]
        places = PaperScreener(None).best_texts(texts, topic, CANDIDATES)
        return concept, [hit.passage for hit in hits[:CANDIDATES]], [excerpts[place] for place in places]

    concepts = brief.record.concepts
    chosen = brief.team.together(lambda found: _chosen(brief, *found), list(map(candidates, concepts)))
    return [old if isinstance(new, Refused) else new for old, new in zip(concepts, chosen, strict=True)]


def _chosen(brief: ImplementContext, concept: Concept, found: list[Passage], near: list[CodeExcerpt]) -> Concept:
    if not (found or near):
        return concept
    passages = {f"P{number}": each for number, each in enumerate(found, 1)}
    excerpts = {f"C{number}": each for number, each in enumerate(near, 1)}
    choices = {"reference_code": one_of([*excerpts, NONE]), "passage": one_of([*passages, NONE])}
    kind = reply_with(**choices, formula=str, difference=str)
    reply = brief.ask(
        "map", kind, lambda r: bad_latex(r.formula), concept=concept, passages=passages, excerpts=excerpts
    )
    excerpt = excerpts.get(reply.reference_code)
    changes: dict[str, Any] = {"reference": excerpt and excerpt.model_copy(update={"difference": reply.difference})}
    if passage := passages.get(reply.passage):
        changes |= {"source": passage.key, "quotation": passage.text, "page": passage.page}
        changes["formula"] = reply.formula or concept.formula
    return concept.model_copy(update=changes)


def _words(code: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", code)
