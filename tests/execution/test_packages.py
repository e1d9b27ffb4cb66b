import hashlib
import io
import json
import shutil
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from support.stand_in import Served, StandIn
from support.studies import results_in, scientist

from ai_scientist_nb.errors import NeedsPerson, ScientistError
from ai_scientist_nb.execution.packages.environment import Environment
from ai_scientist_nb.execution.packages.vetting import Unfit, lookalike_of
from ai_scientist_nb.study.settings import Settings

GAP = "from weighing import mean\ndef gap(a, b):\n    return mean(a) - mean(b)\n"


class Index(StandIn):
    def publish(self, name, code="", days=(400, 200), needs=(), ending="-py3-none-any.whl", **release):
        """One version for each age in days, numbered from 1.0."""
        files = []
        for number, age in enumerate(days, 1):
            filename, packed = f"{name.replace('-', '_')}-{number}.0{ending}", io.BytesIO()
            with zipfile.ZipFile(packed, "w") as wheel:
                wheel.writestr(f"{name.replace('-', '_')}.py", f"{code}\nVERSION = {number}")
            self.routes[f"/files/{filename}"] = Served(packed.getvalue())
            files.append(
                {
                    "filename": filename,
                    "url": f"../../files/{filename}",
                    "hashes": {"sha256": hashlib.sha256(packed.getvalue()).hexdigest()},
                    "upload-time": (datetime.now(UTC) - timedelta(days=age)).isoformat(),
                }
            )
        self.routes[f"/simple/{name}/"] = {"files": files}
        self.routes[f"/pypi/{name}/"] = {
            "info": {"summary": "Differences between means, for tests of weight.", "requires_dist": list(needs)},
            "ownership": {"roles": [], "organization": "example"},
            "vulnerabilities": [{"id": "OLD-1", "withdrawn": "2024-01-01T00:00:00Z"}],
        } | release


@pytest.fixture
def index(monkeypatch, tmp_path):
    served = Index()
    monkeypatch.setenv("PIP_INDEX_URL", f"{served.url}/simple/")
    monkeypatch.setenv("SCIENTIST_DOWNLOADS_URL", f"{served.url}/downloads")
    monkeypatch.setenv("SCIENTIST_CACHE", str(tmp_path / "cache"))
    served.publish("weighing", "def mean(x):\n    return sum(x) / len(x)")
    served.publish("gapfinder", GAP, days=(400, 200, 2), needs=["weighing>=1", "numpy", "absent; extra == 'plots'"])
    yield served
    served.stop()


@pytest.fixture
def ask(tmp_path):
    def folders(wanted, **packages):
        settings = Settings(offline=True, packages=packages)
        return Environment(tmp_path / "packages.json", settings).folders_for(f"# requires: {wanted}\n")

    return folders


def test_a_good_package_is_pinned_with_its_dependency_and_a_fresh_release_is_passed_over(index, ask, tmp_path):
    folders = ask("gapfinder>=1,<9, weighing")
    assert [file.name for folder in folders for file in folder.iterdir()] == ["gapfinder.py", "weighing.py"]
    pins = json.loads((tmp_path / "packages.json").read_text())["pins"]
    assert {name: pin["version"] for name, pin in pins.items()} == {"gapfinder": "2.0", "weighing": "2.0"}
    index.requests.clear()
    assert ask("gapfinder>=1,<9, weighing") == folders and not index.requests


@pytest.mark.parametrize(
    ("name", "published", "reason"),
    [
        ("statsmodles", {}, 'misspelling of "statsmodels"'),
        ("newcomer", {"days": (1,)}, "less than 90 days ago"),
        ("carrier", {"needs": ["weighing", "pandsa"]}, "pandsa, which carrier needs, looks like"),
        ("carrier", {"needs": ["inner @ https://example.org/inner.tar.gz"]}, "from an address"),
        ("carrier", {"needs": ["numpy<1"]}, "already in use"),
        ("holed", {"vulnerabilities": [{"id": "GHSA-1"}]}, "GHSA-1"),
        ("decoy", {"info": {"summary": "Registered to prevent dependency confusion attacks."}}, "decoy"),
        ("source", {"ending": ".tar.gz"}, "no wheel"),
        ("unloved", {}, "downloaded fewer"),
        ("banned", {}, "deny list"),
    ],
)
def test_a_bad_package_is_refused_before_anything_is_downloaded(index, ask, tmp_path, name, published, reason):
    index.publish(name, **published)
    index.routes["/downloads/unloved/recent"] = {"data": {"last_month": 12}}
    with pytest.raises(Unfit, match=reason):
        ask(name, deny=["Banned"])
    assert not index.asked("/files") and not (tmp_path / "packages.json").exists()


def test_missing_evidence_is_put_to_the_user(index, ask):
    index.publish("mirrored", ownership=None, vulnerabilities=None)
    with pytest.raises(NeedsPerson, match="mirrored lacks a publisher, a list of known vulnerabilities"):
        ask("mirrored")
    assert not index.asked("/files")
    assert len(ask("mirrored", allow=["mirrored"])) == 1


def test_a_wheel_that_changed_after_it_was_pinned_is_not_installed(index, ask, tmp_path):
    ask("weighing")
    shutil.rmtree(tmp_path / "cache")
    index.publish("weighing", "changed = True")
    with pytest.raises(ScientistError, match="not the file that was pinned"):
        ask("weighing")


def test_an_outage_stops_the_study_and_is_not_taken_for_a_refusal(index, ask):
    index.routes["/simple/weighing/"] = Served("down", 503)
    with pytest.raises(ScientistError, match="Run again") as raised:
        ask("weighing")
    assert not isinstance(raised.value, Unfit)


@pytest.mark.parametrize("name", ["numpyy", "nmupy", "scikitlearn", "python-pandas", "pandas2", "seabron", "xgbost"])
def test_near_misses_are_recognised(name):
    assert lookalike_of(name)


@pytest.mark.parametrize("name", ["lifelines", "numba", "autograd", "pydmd", "tslearn", "interface-meta", "ruptures"])
def test_other_real_names_are_no_near_misses(name):
    assert lookalike_of(name) is None


@pytest.mark.heavy
def test_a_package_is_asked_for_installed_used_and_rebuilt_by_verify(index, model, sandboxed, tmp_path):
    code = """import gapfinder
def analyse(data, tables):
    mass = data.dropna().groupby("sex").body_mass_g
    return {"estimate": gapfinder.gap(mass.get_group("male"), mass.get_group("female")), "se": mass.sem().sum()}"""
    index.publish("statsmodles")
    model.by_key = {"comment": {"comment": "Sound.", "acceptable": True}, "code": {"code": code}}
    repairs = [f"# requires: {name}\n{code}" for name in ("statsmodles", "gapfinder")]
    model.by_key["edits"] = lambda _: {"edits": [{"search": "", "replace": repairs.pop(0)}]}
    plan = '[[hypothesis]]\nid = "H1"\nstatement = "Sexes differ."\nformula = "body_mass_g ~ sex"\ntest = "custom"'
    (tmp_path / "plan.toml").write_text(plan)
    flags = ["--data", "example:penguins", "--plan", "plan.toml", *model.flags, "--offline", "--until", "analysis"]
    done = scientist("run", *flags, "--out", "s", cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert results_in(tmp_path / "s")["H1"]["estimate"] == pytest.approx(683.41, abs=0.01)
    for said in ("add the line `# requires: NAME`", "looks like a misspelling"):
        assert any(said in prompt for prompt in model.prompts)
    shutil.rmtree(tmp_path / "cache")
    verified = scientist("verify", tmp_path / "s")
    assert verified.returncode == 0, verified.output
    assert len(index.asked("/files")) == 4
