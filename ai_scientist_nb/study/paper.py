"""`[paper]` in `study.toml`: what a manuscript needs that only its authors know."""

from pydantic import Field

from ai_scientist_nb.study.records import Record


class PaperAuthor(Record):
    name: str = Field(min_length=1)
    affiliation: str = ""
    email: str = ""


class PaperSettings(Record):
    title: str = ""
    author: list[PaperAuthor] = []
    ethics: str = ""
    funding: str = ""
    conflicts: str = ""
    availability: str = ""
    # Words of the manuscript that the audit calls an error, and that the authors stand by.
    accepted: list[str] = []
    # The rest are answers. They are left out when empty, so that the hashes that 0.1.1 stored still match.
    # Sentences whose typed numbers the authors stand by as results, and those whose numbers are no results.
    typed: list[str] = Field([], exclude_if=lambda given: not given)
    facts: list[str] = Field([], exclude_if=lambda given: not given)
    # Columns whose withheld values are printed as placeholders.
    numbered: list[str] = Field([], exclude_if=lambda given: not given)
    # The change of results after which the authors checked their own text.
    checked_against: str | None = None
