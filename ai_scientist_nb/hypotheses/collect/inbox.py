"""The study's private copy of what has arrived. Only new and changed files are fetched, and each is read once."""

from collections import Counter
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from ai_scientist_nb.data.folders import NOT_DATA
from ai_scientist_nb.data.formats import FORMAT_OF
from ai_scientist_nb.data.grid import NoRows
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.collect.fieldwork import Fieldwork
from ai_scientist_nb.hypotheses.collect.pieces import ID_LIKE, Sheet, read_sheet
from ai_scientist_nb.hypotheses.collect.shapes import (
    SessionShape,
    cells_of,
    labels_in,
    restarts_in,
    shape_of,
    usual_length,
)
from ai_scientist_nb.hypotheses.expected_columns import columns_read, id_columns, outcome_columns
from ai_scientist_nb.platforms.deliveries import Folder, Source, source_for
from ai_scientist_nb.study import archives
from ai_scientist_nb.study.files import digest, file_fingerprint, fingerprint, write_atomically
from ai_scientist_nb.study.records import Record, now
from ai_scientist_nb.study.recruitment import INCOMING, PRIVATE, located, unshared

INDEX = f"{PRIVATE}/arrivals.json"
KEY = f"{PRIVATE}/key.json"
SAVED_EVERY = 20
MOST_ALIASES = 20
MOST_SHEETS_HELD = 32


class Piece(Record):
    """One person's rows in one file. `aliases` are whatever else in them could be a platform's ID."""

    person: str
    rows: int
    content: str
    aliases: list[str] = []
    shape: SessionShape = SessionShape()
    restarts: dict[str, list[int]] = {}
    # Where no ID is known, the values that could be one.
    labels: dict[str, str] = {}

    @property
    def has_id(self) -> bool:
        return bool(self.person) and not self.person.startswith("#")


class Arrival(Record):
    version: str
    stored: str
    time: str
    early: bool = False
    # A hash of the settings under which it was read.
    read_as: str = ""
    columns: list[str] = []
    id_column: str | None = None
    pieces: list[Piece] = []
    fault: str | None = None

    @property
    def sha256(self) -> str:
        return PurePosixPath(self.stored).name.partition(".")[0]

    @property
    def code(self) -> str:
        return f"file {self.sha256[:8]}"


class Arrivals(Record):
    files: dict[str, Arrival] = {}
    # By experiment: every piece that was there when it ended, and the codes of those kept, in order.
    seen: dict[int, list[str]] = {}
    kept: dict[int, list[str]] = {}


class ParticipantCodes(Record):
    """By experiment, each ID's code."""

    codes: dict[int, dict[str, str]] = {}

    def code(self, experiment: int, person: str) -> str:
        own = self.codes.setdefault(experiment, {})
        return own.get(person) or own.setdefault(person, f"P{sum(map(len, self.codes.values())) + 1:04}")


class Inbox:
    def __init__(self, work: Fieldwork) -> None:
        self.work, self.study = work, work.study
        self.arrivals, self.key = self.study.load_or_new(Arrivals, INDEX), self.study.load_or_new(ParticipantCodes, KEY)
        self.reading = work.settings.reading.of(INCOMING)
        self.id_column = work.terms.id_column or work.given().id_column or self.reading.participant
        self.outcomes, self.subjects = outcome_columns(work.plan), id_columns(work.plan)
        self.measured = set(columns_read(work.plan))
        self._sheet = lru_cache(MOST_SHEETS_HELD)(self._read_sheet)
        self.by_hand = Folder(unshared(self.study, INCOMING))
        source = source_for(work.terms, self.study, work.settings.offline)
        self.source: Source = work.enter_context(closing(source)) if source else self.by_hand
        # A folder's path says who and where its owner is, and the record is shared.
        named = "the plan's source folder" if isinstance(source, Folder) else self.source.name
        work.record.source = named if source else None

    def save(self) -> None:
        unshared(self.study)
        write_atomically(self.study.path(KEY), self.key.encoded())
        write_atomically(self.study.path(INDEX), self.arrivals.encoded())

    def fetch(self) -> None:
        """Files that are put in the study's own folder count too, whatever the source."""
        sources = {"": self.source} | ({} if self.source is self.by_hand else {f"{INCOMING}/": self.by_hand})
        listed = {
            prefix + name: (source, name, version)
            for prefix, source in sources.items()
            for name, version in source.listing().items()
            if _is_table(name)
        }
        if len(listed) > archives.MAX_FILES:
            raise BadInput(f"{self.source.name} is past the limit of {archives.MAX_FILES:,} files.")
        columns = [self.id_column, self.subjects, sorted(self.outcomes), sorted(self.measured)]
        files, read_as = self.arrivals.files, digest([self.reading, self.work.terms.count, columns])
        for name in files.keys() - listed.keys():
            del files[name]
        try:
            for done, (full, (source, name, version)) in enumerate(sorted(listed.items()), 1):
                if full in files and (files[full].version, files[full].read_as) == (version, read_as):
                    continue
                if full not in files or files[full].version != version:
                    files[full] = self._stored(source, name, version, files.get(full))
                self._read(full, files[full], read_as)
                if done % SAVED_EVERY == 0:
                    self.save()
        finally:
            self.save()

    def sheet(self, arrival: Arrival) -> Sheet:
        return self._sheet(self.study.path(arrival.stored))

    def _read_sheet(self, path: Path) -> Sheet:
        terms = self.work.terms.model_copy(update={"id_column": self.id_column})
        return read_sheet(path, self.reading, terms, self.subjects)

    def pilots(self) -> set[str]:
        """The hashes of the pilot's files, which often lie among the others."""
        return {str(file_fingerprint(file)) for file in self._pilot_files()}

    def pilot_rows(self) -> int:
        """The length that most of the pilot's sessions share, or 0."""
        lengths: list[int] = []
        for file in (file for file in self._pilot_files() if _is_table(file.name) and file.is_file()):
            with suppress(BadInput):
                lengths += [len(rows) for person, rows in self._sheet(file).people.items() if person]
        return usual_length(lengths) or 0

    def _pilot_files(self) -> list[Path]:
        path = located(self.study, self.work.terms.pilot) if self.work.terms.pilot else None
        return [] if path is None else list(archives.files_in(path).values()) if path.is_dir() else [path]

    def _stored(self, source: Source, name: str, version: str, before: Arrival | None) -> Arrival:
        content = source.read(name)
        stored = f"{PRIVATE}/files/{fingerprint(content)}{_ending(name)}"
        unshared(self.study)
        write_atomically(self.study.path(stored), content)
        if before and before.stored == stored:
            return before.model_copy(update={"version": version})
        # Files that are found together count in the order in which they were saved, and not in that of their names.
        saved = min(source.changed(name), now()) if isinstance(source, Folder) else now()
        early = saved < self.work.lock.versions[0].locked
        return Arrival(version=version, stored=stored, time=before.time if before else saved, early=early)

    def _read(self, name: str, arrival: Arrival, read_as: str) -> None:
        if arrival.read_as == read_as:
            return
        arrival.pieces, arrival.fault = [], None
        try:
            sheet = self.sheet(arrival)
            arrival.columns, arrival.id_column = sheet.table.column_names, sheet.id_column
            arrival.pieces = [self._piece(sheet, person, name) for person in sheet.people]
        except NoRows:
            arrival.pieces = [Piece(person="", rows=0, content="", aliases=ID_LIKE.findall(name.casefold()))]
        except BadInput as error:
            arrival.fault = str(error).replace(Path(arrival.stored).name, "it")
        arrival.read_as = read_as

    def _piece(self, sheet: Sheet, person: str, file: str) -> Piece:
        rows, is_alone = sheet.people[person], len(sheet.people) == 1
        text, cells = sheet.written(table := sheet.table.take(rows)), cells_of(table)
        aliases = Counter(ID_LIKE.findall(f"{person} {file * is_alone} {text}".casefold())).most_common(MOST_ALIASES)
        return Piece(
            person=person,
            rows=len(rows),
            content=fingerprint(text.encode()),
            aliases=[*dict(aliases)],
            shape=shape_of(cells, self.outcomes),
            restarts=restarts_in(cells, rows),
            labels={} if sheet.id_column else labels_in(cells, self.measured),
        )


def _ending(name: str) -> str:
    plain = name.lower().removesuffix(".gz")
    return PurePosixPath(plain).suffix + name.lower()[len(plain) :]


def _is_table(name: str) -> bool:
    """A zip counts, so that it is reported and not passed over."""
    path, is_readable = PurePosixPath(name), _ending(name).removesuffix(".gz") in (*FORMAT_OF, ".zip")
    return is_readable and path.stem.lower() not in NOT_DATA and not archives.is_litter(path)
