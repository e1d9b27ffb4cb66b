"""The study of nurses' sleep on which labelled sentences are checked."""

import csv

from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.writeup.draft import Draft, DraftPassage
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.repair import SentenceRepairer
from ai_scientist_nb.writeup.drafting.sources import sources_for
from support.studies import carry_out_in_process

MOST_PASSAGES = 21


def analysed(case, folder):
    """Run the study in `case` with no model, as far as its figures."""
    request = Request(
        folder,
        (str(case / "sleep.csv"),),
        notes=case / "notes.md",
        plan=case / "plan.toml",
        papers=(case / "refs.bib",),
        settings={"model": "none", "offline": True},
    )
    return carry_out_in_process(request, until="figures")


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row]


def drafted(study, rows):
    """A draft with a passage for each row. A name such as reading-H1 is of the Results, on that hypothesis."""
    context, passages = WritingContext.of(study), []
    for number, (name, text, *_) in enumerate(rows, 1):
        section, _, topic = name.partition("-")
        section, about = "results" if section == "reading" else section, [topic] if topic in context.topics else []
        passages.append(DraftPassage(id=f"row-{number}", section=section, about=about, text=text))
    with Library(study.root, offline=True) as library:
        return Draft(is_whole=True, sources=sources_for(context, library, MOST_PASSAGES), passages=passages)


def repairer(study, name, base_url):
    """The check of the manuscript stage, with one model as its writer and its reader."""
    settings = study.settings.updated({"model": name, "base_url": base_url}, "Settings")
    writer, reader = (Model(role, settings, study.journal, "manuscript") for role in ("writing", "review"))
    return SentenceRepairer(WritingContext.of(study), writer, reader)
