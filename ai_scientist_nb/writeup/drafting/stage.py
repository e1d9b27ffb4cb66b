"""The manuscript stage: the model writes the argument, around references that code will fill in."""

from collections.abc import Callable
from functools import cached_property

from ai_scientist_nb.agents.team import Team
from ai_scientist_nb.documents.references import REFERENCE
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.literature.survey import REFERENCES, save_references
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.draft import Draft
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.outdated import question_about
from ai_scientist_nb.writeup.drafting.repair import SentenceRepairer
from ai_scientist_nb.writeup.drafting.sections import SectionWriter
from ai_scientist_nb.writeup.drafting.small_model import brief_passages
from ai_scientist_nb.writeup.drafting.source import shortcomings, source_of
from ai_scientist_nb.writeup.drafting.sources import sources_for
from ai_scientist_nb.writeup.provenance import Writing


class ManuscriptStage:
    """Each step changes the draft, and is a decision of its own, so that a stopped run loses one step at most."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.study, self.team = stage, stage.study, Team.of(stage, "writing")
        self.model, self.dossier = self.team.model, WritingContext.of(stage.study)
        self.is_persons = self.study.is_persons(layout.SOURCE)
        ask(stage, question_about(self.study) if self.is_persons and not stage.replaying else ())
        self.draft = self.study.load_or_new(Draft, layout.DRAFT) if self.is_persons else Draft(model=self.model.name)

    @cached_property
    def author(self) -> SectionWriter:
        return SectionWriter(self.dossier, self.team)

    def published(self) -> TextTable | None:
        """Other people's scores, for a study that has one to set beside them."""
        rows = kind_of(self.study).quote_published(self.stage)
        self.dossier = WritingContext.of(self.study)
        return TextTable(("source", "score", "its words"), rows) if rows else None

    def outline(self) -> TextTable | None:
        def make(draft: Draft) -> None:
            with Library(self.study.root, self.stage.settings.offline) as library:
                draft.sources = sources_for(self.dossier, library, self.stage.settings.counts.citable_passages)
            draft.outline = self.author.outline(draft.sources)

        self._step("outline", make)
        rows = [
            (p.heading or p.section, c.claim, ", ".join(c.evidence)) for p in self.draft.outline.parts for c in p.claims
        ]
        return TextTable(("part", "claim", "evidence"), rows) if rows else None

    def sections(self) -> None:
        def make(draft: Draft) -> None:
            if self.model.is_small:
                draft.passages = brief_passages(self.dossier, self.model)
            else:
                draft.passages = self.author.sections(draft.outline, draft.sources)

        self._step("sections", make, suits_small_model=True)

    def abstract_and_terms(self) -> None:
        self._step("abstract", lambda draft: self.author.finish(draft))

    def check_claims(self) -> TextTable | None:
        def make(draft: Draft) -> None:
            SentenceRepairer(self.dossier, self.model, Model.of(self.stage, "review")).settle(draft)

        self._step("claims", make, also=self.dossier.mentions)
        rows = [
            (c.sentence, c.key, c.support.text if c.support else f"Unconfirmed. {c.reason}")
            for c in self.draft.citations
        ]
        return TextTable(("sentence", "cites", "which says"), rows) if rows else None

    def save(self) -> str:
        """The source, which is a person's own once they have edited it."""
        if self.is_persons:
            source = self.study.text(layout.SOURCE)
            if missing := unreported(source, self.dossier):
                self.stage.notice(
                    f"Your {layout.SOURCE} is kept, but it does not report {missing[0]}. "
                    f"Add {{{{{missing[0]}.results}}}} to it, or delete it to get a new draft."
                )
        else:
            source = source_of(self.draft, self.dossier)
            self.stage.save(layout.SOURCE, source.encode())
            for shortcoming in shortcomings(self.draft):
                self.stage.notice(shortcoming)
        with Library(self.study.root, self.stage.settings.offline) as library:
            if len(library) or not self.study.has(REFERENCES):  # A shared study has its references, but no library.
                save_references(self.stage, library)
        self.stage.save(layout.DRAFT, self.draft)
        self.stage.save(layout.WRITING, Writing.of(self.study))
        return source

    def _step(
        self, key: str, make: Callable[[Draft], None], suits_small_model: bool = False, also: object = None
    ) -> None:
        if self.is_persons or self.model.is_absent or (self.model.is_small and not suits_small_model):
            return

        def changed() -> object:
            make(self.draft)
            return self.draft.plain()

        basis = [self.dossier.basis, self.draft.plain(), self.stage.settings.effort_level, also]
        self.draft = Draft.model_validate(self.stage.decide(key, basis, self.model.name, changed).value)


def unreported(source: str, dossier: WritingContext) -> list[str]:
    """The topics whose results the source never refers to."""
    used = {tuple(name.split(".")[:2]) for name in REFERENCE.findall(source)}
    told = {name[0] for name in used if name[-1] not in ("statement", "method", "figure", "shown")}
    return [name for name in dossier.topics if name not in told]
