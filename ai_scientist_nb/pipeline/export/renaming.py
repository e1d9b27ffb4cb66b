"""New names for a study's data files, and for the tables that are named after them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from ai_scientist_nb.data import masking
from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.data.own_words import WORD, own_words
from ai_scientist_nb.data.withheld import key_of
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.request import credit_for


@dataclass(frozen=True)
class Names:
    """Each old name with its new one."""

    new: dict[str, str]

    @classmethod
    def of(cls, study: Study) -> "Names":
        settings, imported = study.settings, study.state.imported
        tables = study.load(Codebook, layout.CODEBOOK).tables if study.has(layout.CODEBOOK) else []
        hashes = {table.file: table.sha256 for table in tables}
        files = [*settings.data, *(settings.search.test if settings.search else []), *imported]
        # The user's own, which now include any that the study had before.
        files = [name for name in dict.fromkeys(files) if name.startswith("data/") and name in imported]
        files = [name for name in files if not credit_for(hashes.get(name) or str(file_fingerprint(study.path(name))))]
        new = {PurePosixPath(name).name: f"file_{n}{PurePosixPath(name).suffix}" for n, name in enumerate(files, 1)}
        printed = set(
            re.findall(
                r"\b[a-z]+\b", study.text(layout.SOURCE) + study.text(layout.PLAN) * (not study.has(layout.SOURCE))
            )
        )
        columns = [column for table in tables for column in table.columns]
        printed.update(WORD.findall(" ".join(text for c in columns for text in (c.name, *(c.levels or ()))).lower()))
        telling = [table.name for table in tables if table.file in files and _is_telling(table.name, printed)]
        return cls(new | {name: f"table_{n}" for n, name in enumerate(telling, 1)})

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A name may have been escaped for Markdown."""
        names = (r"\\?".join(map(re.escape, name)) for name in sorted(self.new, key=len, reverse=True))
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(names) or '(?!)'})(?!\w)")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.new.get(found[0]) or self.new[found[0].replace("\\", "")], text)


def _is_telling(name: str, printed: set[str]) -> bool:
    """A table keeps a name of ordinary words, or of ones that the paper prints, so that its plan keeps its hash."""
    withheld = masking.current()
    if key_of(name) in withheld.by_key or re.search(r"\d{3}", name):
        return True
    return any(word not in own_words() and word not in printed for word in WORD.findall(name.lower()))
