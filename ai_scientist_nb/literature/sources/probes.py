"""A small real request to each service, for `scientist doctor --online`."""

from collections.abc import Callable
from functools import partial

from ai_scientist_nb.literature.paper import Paper
from ai_scientist_nb.literature.sources.crossref import Crossref
from ai_scientist_nb.literature.sources.database import Database, Query
from ai_scientist_nb.literature.sources.full_text import full_text
from ai_scientist_nb.literature.sources.gathering import DATABASES
from ai_scientist_nb.literature.sources.services import ARXIV_SOURCE, CROSSREF, DOI
from ai_scientist_nb.literature.sources.web import Unavailable, Web
from ai_scientist_nb.study.settings import Settings

# Every one of the databases has papers on this.
TOPIC = "neural network"
KNOWN_DOI = "10.1126/science.169.3946.635"
KNOWN_PREPRINT = Paper(title="Attention Is All You Need", ids={"arxiv": "1706.03762"}, preprint=True)


def probes(settings: Settings) -> dict[str, Callable[[], str]]:
    """Return a check for each service, which says what came back or raises `Unavailable`. None uses the cache."""
    fresh = settings.model_copy(update={"literature": settings.literature.model_copy(update={"cache_days": 0})})

    def run(probe: Callable[[Web], str]) -> str:
        with Web(fresh) as web:
            return probe(web)

    each: dict[str, Callable[[Web], str]] = {k.service.title: partial(_search, k) for k in DATABASES.values()}
    each |= {ARXIV_SOURCE.title: _source, CROSSREF.title: _crossref, DOI.title: _doi}
    return {title: partial(run, probe) for title, probe in each.items()}


def _search(kind: type[Database], web: Web) -> str:
    database = kind(web)
    page = database.search(Query.of(TOPIC))
    if not page.papers:
        raise Unavailable(f'it answered, but with no paper on "{TOPIC}".')
    variable = kind.service.key_variable
    key = f", {'with' if database.key else 'without'} {variable}" if variable else ""
    return f'{page.matched:,} papers on "{TOPIC}"{key}'


def _source(web: Web) -> str:
    return f"{len(' '.join(full_text(web, KNOWN_PREPRINT).pages)):,} characters of one paper's source"


def _crossref(web: Web) -> str:
    if not (found := Crossref(web).candidates(TOPIC)):
        raise Unavailable(f'it answered, but with no paper on "{TOPIC}".')
    return f"{len(found)} records"


def _doi(web: Web) -> str:
    if not Crossref(web).exists(KNOWN_DOI):
        raise Unavailable(f"it does not know {KNOWN_DOI}, which exists.")
    return f"{KNOWN_DOI} exists"
