"""The study's private copy of what has arrived. Only new and changed files are fetched, and each is read once."""

from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from ai_scientist_nb.data.folders import NOT_DATA
from ai_scientist_nb.data.formats import FORMAT_OF
from ai_scientist_nb.data.grid import NoRows
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.collect.fieldwork import Fieldwork
from ai_scientist_nb.hypotheses.collect.pieces import ID_LIKE, Piece, Sheet, read_sheet, usual_length
from ai_scientist_nb.hypotheses.expected_columns import columns_read, id_columns, outcome_columns
from ai_scientist_nb.platforms.deliveries import Folder, Source, source_for
from ai_scientist_nb.study import archives
from ai_scientist_nb.study.files import digest, file_fingerprint, fingerprint, write_atomically
from ai_scientist_nb.study.records import Record, now
from ai_scientist_nb.study.recruitment import INCOMING, PRIVATE, located, unshared

INDEX = f"{PRIVATE}/arrivals.json"
KEY = f"{PRIVATE}/key.json"
SAVED_EVERY = 20
MOST_SHEETS_HELD = 32


class Arrival(Record):
    """One file that arrived: where its copy is stored, and what was read from it."""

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
    """The private index of every file that arrived, by its name at the source."""

    files: dict[str, Arrival] = {}
    # By experiment: every piece that was there when it ended, and the codes of those kept, in order.
    seen: dict[int, list[str]] = {}
    kept: dict[int, list[str]] = {}


class ParticipantCodes(Record):
    """The private key from IDs to codes, by experiment."""

    codes: dict[int, dict[str, str]] = {}

    def code(self, experiment: int, person: str) -> str:
        """Return a person's code, giving them the next one if they have none."""
        own = self.codes.setdefault(experiment, {})
        return own.get(person) or own.setdefault(person, f"P{sum(map(len, self.codes.values())) + 1:04}")


class Inbox:
    """Fetches the files of one collection, and keeps their index and the key to their people."""

    def __init__(self, work: Fieldwork) -> None:
        self.work, self.study = work, work.study
        self.arrivals, self.key = self.study.load_or_new(Arrivals, INDEX), self.study.load_or_new(ParticipantCodes, KEY)
        self.reading = work.settings.reading.of(INCOMING)
        self.id_column = work.terms.id_column or work.given().id_column or self.reading.participant
        self.outcomes, self.subjects = outcome_columns(work.plan), id_columns(work.plan)
        self.measured = set(columns_read(work.plan))
        terms = work.terms.model_copy(update={"id_column": self.id_column})
        self._sheet = lru_cache(MOST_SHEETS_HELD)(lambda path: read_sheet(path, self.reading, terms, self.subjects))
        self.by_hand = Folder(unshared(self.study, INCOMING))
        source = source_for(work.terms, self.study, work.settings.offline)
        self.source: Source = work.enter_context(closing(source)) if source else self.by_hand
        # A folder's path says who and where its owner is, and the record is shared.
        named = "the plan's source folder" if isinstance(source, Folder) else self.source.name
        work.record.source = named if source else None

    def save(self) -> None:
        """Store the index and the key in the study's private folder."""
        unshared(self.study)
        write_atomically(self.study.path(KEY), self.key.encoded())
        write_atomically(self.study.path(INDEX), self.arrivals.encoded())

    def fetch(self) -> None:
        """Copy and read what is new or changed, at the source and in the study's own incoming folder."""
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
                if full not in files or files[full].version != version:
                    files[full] = self._stored(source, name, version, files.get(full))
                elif files[full].read_as == read_as:
                    continue
                self._read(full, files[full], read_as)
                if done % SAVED_EVERY == 0:
                    self.save()
        finally:
            self.save()

    def sheet(self, arrival: Arrival) -> Sheet:
        """Return the table of a file that arrived."""
        return self._sheet(self.study.path(arrival.stored))

    def pilots(self) -> set[str]:
        """Return the hashes of the pilot's files, which often lie among the others."""
        return {str(file_fingerprint(file)) for file in self._pilot_files()}

    def pilot_rows(self) -> int:
        """Return the length that most of the pilot's sessions share, or 0."""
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
            arrival.pieces = [sheet.piece(person, name, self.outcomes, self.measured) for person in sheet.people]
        except NoRows:
            arrival.pieces = [Piece(person="", rows=0, content="", aliases=ID_LIKE.findall(name.casefold()))]
        except BadInput as error:
            arrival.fault = str(error).replace(Path(arrival.stored).name, "it")
        arrival.read_as = read_as


def _ending(name: str) -> str:
    plain = name.lower().removesuffix(".gz")
    return PurePosixPath(plain).suffix + name.lower()[len(plain) :]


def _is_table(name: str) -> bool:
    """A zip counts, so that it is reported and not passed over."""
    path, is_readable = PurePosixPath(name), _ending(name).removesuffix(".gz") in (*FORMAT_OF, ".zip")
    return is_readable and path.stem.lower() not in NOT_DATA and not archives.is_litter(path)
