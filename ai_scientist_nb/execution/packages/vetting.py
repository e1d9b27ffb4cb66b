"""Choose a version of a package and of each dependency, and weigh the evidence on every one."""

import functools
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.metadata import PackageNotFoundError, distributions
from importlib.metadata import version as installed_version
from itertools import takewhile

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.execution.packages.index import File, PackageIndex, Project, Release
from ai_scientist_nb.study.safeguards import Pin

YOUNGEST_PROJECT = timedelta(days=90)
# A hijacked project's release is usually withdrawn within days, so a newer one is passed over for the one before.
YOUNGEST_RELEASE = timedelta(days=7)
FEWEST_RELEASES = 2
FEWEST_DOWNLOADS = 500
SHORTEST_DESCRIPTION = 40
MOST_PACKAGES = 50
DECOY = re.compile(
    r"(?i)typo-?squat|dependency confusion|security (?:holding|placeholder)|placeholder package|do not (?:install|use)"
    r"|name (?:is )?reserved|proof of concept exploit"
)
# Names that a decoy might imitate, beside everything that is installed.
WELL_KNOWN = """
    anndata arch arviz astroquery bambi biopython bokeh cartopy catboost cmdstanpy corner cvxpy cython dowhy dynesty
    econml emcee factor-analyzer formulae formulaic gensim geopandas gymnasium healpy imageio imbalanced-learn iminuit
    jax jaxlib keras librosa lifelines lightgbm linearmodels lmfit mne networkx neurokit2 nibabel nilearn nltk numba
    numpyro opencv-python optuna photutils plotly plotnine pmdarima polars prophet pycircstat2 pygam pymc pyscf pytensor
    pywavelets rasterio rdkit scanpy scikit-image scikit-posthocs scikit-survival semopy shap shapely sktime spacy sympy
    tensorflow torch torchvision transformers umap-learn uncertainties xarray xgboost
"""
SHORTEST_FOR_A_SLIP = 5  # Shorter names are often one letter apart by chance.
DECORATION = re.compile(r"^(?:python|py)|(?:python|py|lib|\d+)$")


class Unfit(ScientistError):
    """The package is refused. The model is told why, and does without it."""


@dataclass
class Vetting:
    """The vetting of one request. `pins` begins as the study's own, and `doubts` gathers the missing evidence."""

    index: PackageIndex
    pins: dict[str, Pin]
    doubts: dict[str, list[str]] = field(default_factory=dict)
    needed: list[str] = field(default_factory=list)
    _expanded: set[tuple[str, str]] = field(default_factory=set)

    def require(self, text: str, parent: str = "") -> None:
        """Pin a requirement and all that it needs, or raise `Unfit`."""
        wanted = _requirement(text)
        name = canonicalize_name(wanted.name)
        who = f"{name}, which {parent} needs," if parent else name
        if wanted.url:
            raise Unfit(f"{who} comes from an address and not from the index.")
        if present := _installed(name) or (name in self.pins and self.pins[name].version):
            if not wanted.specifier.contains(present, prereleases=True):
                raise Unfit(f"{who} must be {wanted.specifier}, but {present} is already in use.")
            if _installed(name):
                return
        else:
            self.pins[name] = self._vetted(name, wanted.specifier, who)
        if name not in self.needed:
            self.needed.append(name)
        if len(self.needed) > MOST_PACKAGES:
            raise Unfit(f"It would bring in more than {MOST_PACKAGES} packages.")
        extras = [extra for extra in ("", *sorted(wanted.extras)) if (name, extra) not in self._expanded]
        self._expanded |= {(name, extra) for extra in extras}
        for line in (extras and self.index.release(name, self.pins[name].version).info.requires_dist) or []:
            marker = _requirement(line).marker
            if marker is None or any(marker.evaluate({"extra": extra}) for extra in extras):
                self.require(line, name)

    def _vetted(self, name: str, specifier: SpecifierSet, who: str) -> Pin:
        lists = self.index.settings.packages
        is_allowed = name in {canonicalize_name(each) for each in lists.allow}
        if name in {canonicalize_name(each) for each in lists.deny}:
            raise Unfit(f"{who} is on the study's deny list.")
        if not is_allowed and (known := lookalike_of(name)):
            raise Unfit(f'{who} looks like a misspelling of "{known}".')
        if (project := self.index.project(name)) is None:
            raise Unfit(f"{who} is not in the package index.")
        if not is_allowed and project.uploads and _age(project.uploads[0]) < YOUNGEST_PROJECT:
            raise Unfit(f"{who} was first published less than {YOUNGEST_PROJECT.days} days ago.")
        wheels = _wheels(project)
        ripe = [v for v, files in wheels.items() if _runs_here(files) and (is_allowed or _is_ripe(files))]
        if (version := max(specifier.filter(ripe), default=None)) is None:
            raise Unfit(f"{who} has no wheel for this Python that fits the request and is a week old.")
        release = self.index.release(name, str(version))
        if not is_allowed:
            downloads = self.index.monthly_downloads(name)
            for fault in _faults(project, release, downloads):
                raise Unfit(f"{who} {fault}.")
            if missing := list(_missing(project, release, wheels[version])):
                self.doubts[name] = missing
        hashes = {file.filename: file.hashes["sha256"] for file in wheels[version]}
        return Pin(version=str(version), wheels=hashes, allowed_by_user=is_allowed)


def _requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        raise Unfit(f'"{text[:80]}" is not a package requirement, such as "lifelines" or "lifelines>=0.30".') from error


def best_wheel(filenames: list[str]) -> str | None:
    """Return the wheel that an installer would choose on this machine, if any fits."""
    offered = {tag: filename for filename in filenames for tag in parse_wheel_filename(filename)[3]}
    return next((offered[tag] for tag in sys_tags() if tag in offered), None)


def _faults(project: Project, release: Release, downloads: int | None) -> Iterator[str]:
    if (status := project.status.get("status")) in ("quarantined", "deprecated"):
        yield f"is {status} on the index"
    if known := [each.id for each in release.vulnerabilities or [] if not each.withdrawn]:
        yield f"has a known vulnerability ({known[0][:40]})"
    if DECOY.search(f"{release.info.summary} {(release.info.description or '')[:300]}"):
        yield "describes itself as a decoy or as not for use"
    if downloads is not None and downloads < FEWEST_DOWNLOADS:
        yield f"was downloaded fewer than {FEWEST_DOWNLOADS} times last month"


def _missing(project: Project, release: Release, wheels: list[File]) -> Iterator[str]:
    owner = release.ownership and (release.ownership.organization or release.ownership.roles)
    described = len(f"{release.info.summary or ''}{release.info.description or ''}") >= SHORTEST_DESCRIPTION
    for is_there, evidence in (
        (project.uploads, "upload dates"),
        (len(_wheels(project)) >= FEWEST_RELEASES, "an earlier release"),
        (owner or all(file.provenance for file in wheels), "a publisher"),
        (described, "a description"),
        (release.vulnerabilities is not None, "a list of known vulnerabilities"),
    ):
        if not is_there:
            yield evidence


def _wheels(project: Project) -> dict[Version, list[File]]:
    """By version. A source archive is never taken, since building it would run its code outside the sandbox."""
    found: dict[Version, list[File]] = {}
    for file in project.files:
        try:
            if not file.yanked and re.fullmatch(r"[0-9a-f]{64}", file.hashes.get("sha256", "")):
                found.setdefault(parse_wheel_filename(file.filename)[1], []).append(file)
        except InvalidWheelFilename:
            continue
    return found


def _runs_here(files: list[File]) -> bool:
    try:
        fitting = [file for file in files if platform.python_version() in SpecifierSet(file.requires_python or "")]
    except InvalidSpecifier:
        return False
    return best_wheel([file.filename for file in fitting]) is not None


def _is_ripe(files: list[File]) -> bool:
    return all(_age(file.uploaded) >= YOUNGEST_RELEASE for file in files if file.uploaded)


def _age(time: datetime) -> timedelta:
    return datetime.now(UTC) - time


def _installed(name: str) -> str | None:
    try:
        return installed_version(name)
    except PackageNotFoundError:
        return None


def lookalike_of(name: str) -> str | None:
    """Return the well-known name that this one could be taken for, if it is not itself one."""
    if name in _known():
        return None
    bare = name.replace("-", "")
    return next((known for known in _known() if _passes_for(bare, known.replace("-", ""))), None)


@functools.cache
def _known() -> list[str]:
    return sorted({*WELL_KNOWN.split(), *(canonicalize_name(each.name) for each in distributions() if each.name)})


def _passes_for(name: str, known: str) -> bool:
    return known in (name, DECORATION.sub("", name)) or (len(known) >= SHORTEST_FOR_A_SLIP and _one_slip(name, known))


def _one_slip(first: str, second: str) -> bool:
    """One letter added, dropped or changed, or two neighbours swapped."""
    same = len(list(takewhile(bool, map(str.__eq__, first, second))))
    a, b = first[same:], second[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
