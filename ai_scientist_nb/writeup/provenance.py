"""Who wrote and paid for a manuscript, where its data are, and which models did what."""

from ai_scientist_nb import __version__
from ai_scientist_nb.documents.markdown import blank, escape, listed
from ai_scientist_nb.literature.survey import Survey
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.records import Record
from ai_scientist_nb.study.sections import PaperSettings
from ai_scientist_nb.writeup.contributions import ModelContributions
from ai_scientist_nb.writeup.draft import Draft, Review
from ai_scientist_nb.writeup.report import Report

NAMES = {"builtin": "SmolLM2-1.7B-Instruct"}
DECLARATIONS = {"ethics": "Ethics approval", "funding": "Funding", "conflicts": "Competing interests"}


class Writing(Record):
    """The journal as it stood when the manuscript was drafted, so that later calls do not change the text."""

    release: str
    # For each model, where it was asked, as `stage/role`. Before 0.3.0 these were the roles alone.
    roles: dict[str, list[str]]
    prompt_tokens: int
    generated_tokens: int
    ran_unsandboxed: bool

    @classmethod
    def of(cls, study: Study) -> "Writing":
        calls = [call for call in study.journal.calls() if call.stage in study.route]
        roles: dict[str, list[str]] = {}
        for model, role in dict.fromkeys((call.model, f"{call.stage}/{call.role}") for call in calls):
            roles.setdefault(model, []).append(role)
        return cls(
            release=__version__,
            roles=roles,
            prompt_tokens=sum(call.prompt_tokens for call in calls),
            generated_tokens=sum(call.generated_tokens for call in calls),
            ran_unsandboxed=study.state.ran_unsandboxed,
        )


def writing_values(report: Report, has_typed: bool = False) -> dict[str, str]:
    """The values that every kind of study has. `has_typed` says that the text holds results marked as typed."""
    study, paper = report.study, report.study.settings.paper
    review = study.load_or_new(Review, layout.REVIEW)
    writing = study.load(Writing, layout.WRITING) if study.has(layout.WRITING) else Writing.of(study)
    values = {f"paper.{key}": escape(getattr(paper, key)) or _to_supply(name) for key, name in DECLARATIONS.items()}
    if known := report.values.get("plan.ethics"):
        values["paper.ethics"] = (
            f"{known} {escape(paper.ethics) or _to_supply('The committee, and how consent was given')}"
        )
    values |= _authors(paper) | {
        "paper.availability": _availability(paper, study),
        "paper.literature": _literature(study),
        "study.provenance": provenance(writing, study, has_typed),
    }
    for analysis in review.analyses:
        values = kind_of(study).explore(analysis, study) | values if analysis.id not in report.topics else values
    return values


def provenance(writing: Writing, study: Study, has_typed: bool) -> str:
    """How the manuscript was made, from the journal and from who the records say wrote each part."""
    sentences = [f"This manuscript was drafted with ai-scientist-nb {escape(writing.release)}."]
    for model, roles in writing.roles.items():
        calls = roles if all("/" in role for role in roles) else Writing.of(study).roles.get(model, [])
        work = listed(list(ModelContributions(study, model, calls)) or ["was consulted"])
        sentences.append(f"The language model {escape(NAMES.get(model, model))} {work}.")
    if not writing.roles:
        sentences.append("No language model was used, so the steps that need one were skipped.")
    else:
        sentences.append(f"Models read {writing.prompt_tokens:,} tokens and wrote {writing.generated_tokens:,}.")
        if "review" in study.state.finished and not study.load_or_new(Review, layout.REVIEW).rounds:
            sentences.append("The text was audited by code, and reviewed by no model.")
    if writing.ran_unsandboxed:
        sentences.append("Custom code ran without a sandbox, by the user’s consent.")
    if not study.is_persons(layout.SOURCE):
        sentences.append("Code wrote the statistical sentences, and filled in every result from a notebook cell.")
    elif has_typed:
        sentences.append(
            "The authors edited the text, and typed the numbers that are marked “typed”, which no cell computed. "
            "Code filled in every other result from a notebook cell."
        )
    else:
        sentences.append("The authors edited the text, and code filled in every result from a notebook cell.")
    return " ".join([*sentences, "The command `scientist verify` computes the results again and compares."])


def _to_supply(what: str) -> str:
    return blank(f"{what}: to be supplied by the authors")


def _authors(paper: PaperSettings) -> dict[str, str]:
    places = list(dict.fromkeys(author.affiliation for author in paper.author if author.affiliation))
    marks = {place: f"^{number}^" * (len(places) > 1) for number, place in enumerate(places, 1)}
    names = [escape(author.name) + marks.get(author.affiliation, "") for author in paper.author]
    addresses = [f"{escape(author.name)} ({escape(author.email)})" for author in paper.author if author.email]
    return {
        "paper.authors": listed(names) or blank("Authors and affiliations: to be supplied"),
        "paper.affiliations": "\n\n".join(marks[place] + escape(place) for place in places),
        "paper.correspondence": f"Correspondence: {listed(addresses)}." * bool(addresses),
    }


def _availability(paper: PaperSettings, study: Study) -> str:
    held = f"The study’s folder holds {kind_of(study).folder_holds}, and the notebooks that compute every result."
    return f"{held} {escape(paper.availability) or _to_supply('Where readers can get it')}"


def _literature(study: Study) -> str:
    searched, draft = Survey.of(study).searched, study.load_or_new(Draft, layout.DRAFT)
    if searched:
        names = listed([escape(name) for name in searched])
        return f"The literature search ({names}) was automatic and not systematic, so relevant work may be missing."
    if draft.citations:
        return "The literature was not searched: only papers that the authors supplied were consulted."
    return "The literature was not searched, and no claim of novelty is made."
