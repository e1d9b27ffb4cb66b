"""Checks that need no replay: that a study is whole, and that its records agree with its files."""

from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from ai_scientist_nb import __version__
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import file_fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.lock import Lock, plan_hash

# What a stage leaves for people to read, and that would mislead them if the stage is not finished.
LEFT_BY = {"figures": "figures/[!.]*", "document": "manuscript/manuscript.*"}


def cannot_be_replayed(study: Study, from_prepared: bool) -> Iterator[str]:
    """Why not, if a stage or a file is missing or unknown."""
    finished, route = study.state.finished, study.route
    for stage, record in finished.items():
        if stage not in kind_of(study).route():
            yield f"{layout.STATE} lists a stage {stage!r}, which this release cannot replay for this kind of study."
        elif not _exists(record.release):
            yield (
                f"{layout.STATE} says that release {record.release} ran the {stage} stage, but the latest that this "
                f"one knows is {__version__}. If there is such a release, verify with it."
            )
    for at, stage in enumerate(route):
        if stage not in finished and (later := [each for each in route[at:] if each in finished]):
            yield f"The {stage} stage is not finished, though {later[0]} is. `scientist run` updates the study."
        elif stage not in finished and (
            left := stage in LEFT_BY and min(study.root.glob(LEFT_BY[stage]), default=None)
        ):
            yield f"{left.relative_to(study.root)} is left from an earlier run. `scientist run` updates it."
    names = [] if from_prepared else list(study.settings.data)
    for stage, record in finished.items():
        names += [layout.notebook(stage), *record.outputs]
    withheld = ("dry-run/", *layout.OTHERS_WORK, *(layout.RAW if from_prepared else ()))
    yield from (f"{name} is missing." for name in names if not study.has(name) and not name.startswith(withheld))


def _exists(release: str) -> bool:
    try:
        return Version("0.1.0") <= Version(release) <= Version(__version__)
    except InvalidVersion:
        return False


def altered(study: Study, from_prepared: bool) -> Iterator[str]:
    """The files that changed after a stage read or wrote them. These hashes show accidents, and prove nothing."""
    locks = study.load(Lock, layout.LOCK).experiments if study.has(layout.LOCK) else []
    if any(plan_hash(version.plan) != version.sha256 for lock in locks for version in lock.versions):
        yield f"{layout.LOCK}: a locked plan no longer matches its hash."
    changed: dict[str, str] = {}
    absent = (*layout.OTHERS_WORK, *(layout.RAW if from_prepared else ()))
    for stage, finished in study.state.finished.items():
        for name in study.changed_inputs(stage):
            if not name.startswith(absent) or study.has(name):
                advice = "`scientist run` updates the study."
                changed.setdefault(name, f"{name} changed after the {stage} stage ran. {advice}")
        for name in finished.outputs:
            if not layout.is_editable(name) and study.edited(name):
                changed.setdefault(name, f"{name} is not as the {stage} stage left it.")
    for name, sha256 in [] if from_prepared else [file for lock in locks for file in lock.current.data.items()]:
        if file_fingerprint(study.path(name)) != sha256:
            changed.setdefault(name, f"{name} is not the file that the plan was locked on.")
    yield from changed.values()
