"""The reporting checklist that fits a study, filled in by code from the references that its source uses."""

import re
import tomllib

from ai_scientist_nb.documents.references import MENTION, REFERENCE
from ai_scientist_nb.study.files import read_text
from ai_scientist_nb.study.shipped import shipped
from ai_scientist_nb.writeup.report import Report

FILE = "templates/manuscript/checklists.toml"
SECTIONS = ("abstract", "introduction", "methods", "discussion")
FOR_AUTHORS = "**Only the authors can supply it**"


def checklist(report: Report, source: str) -> str:
    """Return the checklist as Markdown, or "" if no guideline fits."""
    if not (name := report.checklist):
        return ""
    unplanned = {item.name for item in report.recorded if item.role and item.name != "sample_by_group"}
    lists, parts = tomllib.loads(read_text(shipped(FILE))), _parts(source, unplanned)

    def place(where: str) -> str:
        if where in SECTIONS:
            found = next((title for title, _ in parts if where in title.split(":")[0].casefold()), "")
            return f"Belongs in {found}: check it there" if found else "**Not found**"
        if sign := lists["signs"].get(where):
            places = [title for title, used in parts if re.search(sign, used) and title != "Abstract"]
            return f"Met in {'; '.join(places[:3])}" if places else "**Not found**"
        return "Met in Declarations" if getattr(report.study.settings.paper, where, "") else FOR_AUTHORS

    lines = [
        f"# {name} checklist",
        "",
        f"For {lists[name]['about']}. The items are shortened, so use the guideline's own form for a journal. "
        "“Met” means that the text refers there to a recorded result of that kind. Code did not judge the wording.",
        "",
        "| Item | What to report | Where |",
        "| --- | --- | --- |",
    ]
    return "\n".join([*lines, *(f"| {n} | {what} | {place(where)} |" for n, what, where in lists[name]["items"]), ""])


def _parts(source: str, unplanned: set[str]) -> list[tuple[str, str]]:
    """Each section's and subsection's name, with the references and mentions under it."""
    parts, section = [], ""
    for found in re.finditer(r"(?ms)^(#{2,}) +([^\n]*)\n(.*?)(?=^#|\Z)", source):
        title = REFERENCE.sub("…", found[2])
        section = title if found[1] == "##" else section
        matches = [each for pattern in (REFERENCE, MENTION) for each in pattern.finditer(found[3])]
        used = [each[0] for each in matches]
        used += ["unplanned" for each in matches if each[1].rpartition(":")[2].partition(".")[0] in unplanned]
        parts.append((section if found[1] == "##" else f"{section}: {title}", " ".join(used)))
    return parts
