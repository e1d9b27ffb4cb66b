"""The manual's example, installed by a real entry point or dropped in as a module, and plug-ins that are broken."""

import json
import sys

import pytest
from scipy import stats
from support.manual import blocks
from support.studies import PLAN, command, manuscript_in, results_in, scientist

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.stats.methods import registry

PAGE = "docs/adding-a-method.md"
METHOD, ITS_TEST = blocks(PAGE, "python")


def installed(folder, source=METHOD):
    """What pip leaves of a package with the manual's entry point."""
    about = folder / "site" / "yuen-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: yuen\nVersion: 1.0\n")
    points = blocks(PAGE, "ini")[0].replace("project.entry-points.", "").replace('"', "")
    (about / "entry_points.txt").write_text(points)
    (about.parent / "yuen.py").write_text(source, encoding="utf-8")
    return about.parent


@pytest.fixture
def fresh_registry():
    registry.methods.cache_clear()
    yield
    registry.methods.cache_clear()
    for name in ("yuen", "ai_scientist_nb.stats.methods.yuen"):
        sys.modules.pop(name, None)


@pytest.mark.heavy
def test_a_plug_in_reaches_the_plan_power_a_figure_and_the_paper(tmp_path, penguins):
    env, study = {"PYTHONPATH": str(installed(tmp_path))}, tmp_path / "study"
    (tmp_path / "plan.toml").write_text(PLAN + 'test = "yuen"\n')
    flags = ["--data", "example:penguins", "--plan", tmp_path / "plan.toml", "--model", "none", "--offline"]
    done = scientist("run", *flags, "--out", study, env=env)
    assert done.returncode == 0, done.output

    male, female = (penguins.body_mass_g[penguins.sex == sex] for sex in ("male", "female"))
    result = results_in(study)["H1"]
    assert (result["test"], result["verdict"]) == ("yuen", "supported")
    assert result["statistic"] == pytest.approx(stats.ttest_ind(male, female, equal_var=False, trim=0.2).statistic)
    power = json.loads((study / "records/power.json").read_text())["hypotheses"]["H1"]
    # Student's test detects d = 0.308 in 333, and trimming a fifth from each end has an efficiency of 87%.
    assert power["simulated"] and power["detectable"] == pytest.approx(0.308 / 0.87**0.5, abs=0.02)
    paper = manuscript_in(study)
    for said in ("by Yuen’s test", "was trimmed from each end", "in trimmed means", "*d*~tr~ = ", "Boxes span the"):
        assert said in paper
    assert (study / "figures/H1.png").exists()

    without = scientist("verify", study)
    assert without.returncode and 'no test "yuen"' in without.output and "install that package" in without.output
    assert "Traceback" not in without.output


@pytest.mark.heavy
def test_the_common_checks_run_on_a_plug_in(tmp_path):
    site = installed(tmp_path)
    (site / "test_yuen.py").write_text(ITS_TEST)
    done = command(
        "pytest", "-q", "test_yuen.py", "--basetemp", tmp_path / "own", cwd=site, env={"PYTHONPATH": str(site)}
    )
    assert "8 passed" in done.output, done.output


def test_a_module_among_the_built_in_ones_is_found(tmp_path, monkeypatch, fresh_registry, run, trials):
    package = sys.modules[registry.__package__]
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    (tmp_path / "yuen.py").write_text(METHOD, encoding="utf-8")
    assert list(registry.methods())[-1] == run(trials, "y ~ group", test="yuen").test == "yuen"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import not_installed", r'"yuen" \(yuen:Yuen\) cannot be loaded: ModuleNotFoundError.*uninstall yuen'),
        ("Yuen = 3", "is not a subclass of ai_scientist_nb.stats.methods.Method"),
        (METHOD.replace('"yuen"', '"welch_t"'), 'yuen:Yuen has the name "welch_t", as .*means:WelchT does'),
        (METHOD.replace('"yuen"', '"custom"'), "`name` other than custom"),
        (METHOD.replace('"trimmed_d"', '"cohen_d"'), '"cohen_d" a second meaning'),
        (METHOD.replace('power_scale = "d"', 'power_scale = "g"'), "unknown power_scale"),
    ],
    ids=["import", "class", "clash", "reserved", "effect size", "power scale"],
)
def test_a_broken_plug_in_is_named(tmp_path, monkeypatch, fresh_registry, source, said):
    monkeypatch.syspath_prepend(installed(tmp_path, source))
    with pytest.raises(ScientistError, match=said):
        registry.methods()
