"""For every method, the notebook's cell, the Python script and the R script give what the catalogue gives."""

import ast
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.needs import program

from ai_scientist_nb.hypotheses.cells import imports_of, written
from ai_scientist_nb.hypotheses.scripts import Scripts
from ai_scientist_nb.stats.catalogue import run_test, settled
from ai_scientist_nb.stats.code_agreement import as_answers, disagreements
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.expressions import matching
from ai_scientist_nb.stats.methods.examples import trials
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.study.files import written_on_exit
from ai_scientist_nb.study.plan import Hypothesis

ONE_TAIL, PERSON = {"tails": 1}, {"subject": "person"}
TREND = {"contrast": {"a": -1, "b": -0.5, "c": 1.5}}
# Beyond each method's own example: a test, a formula, and other fields.
OPTIONS = [
    ("one_sample_t", "y ~ 1", {"mu": 0.7, "direction": "negative", **ONE_TAIL}),
    ("one_sample_t", "y ~ 1", {"estimate_only": True, "where": "z(x, by=person) > 0"}),
    ("welch_t", "gappy ~ condition", {"direction": "c > a", "where": "not (item in [1, 2] or kind == 'p')"}),
    ("student_t", "y ~ dose", {"direction": "2.5 < 100000", "weights": "events", **ONE_TAIL}),
    ("paired_t", "y - x ~ 1", {"where": "kind != 'p' and not missing(gappy) and -1 < y <= 3"}),
    ("paired_t", "y ~ condition", {"direction": "c > a", "subject": "group:twin", **ONE_TAIL}),
    ("welch_anova", "y ~ condition", TREND),
    ("mann_whitney", "y ~ group", {"direction": "young < old", **PERSON, **ONE_TAIL}),
    ("mann_whitney", "rating ~ time", {}),
    ("wilcoxon", "rating ~ 1", {"mu": 1, "where": "person < 2 and item < 4"}),
    ("wilcoxon", "y ~ time", {"direction": "t2 > t1", **PERSON, **ONE_TAIL}),
    ("wilcoxon", "tenths - fifths ~ 1", {}),
    ("kruskal", "rating ~ group", {"direction": "young > old", **PERSON}),
    ("spearman", "rating ~ x", {"direction": "positive", **ONE_TAIL}),
    ("spearman", "rating ~ age", {"where": "person < 7", **PERSON}),
    ("pearson", "y ~ x", {"direction": "negative", **PERSON, **ONE_TAIL}),
    ("partial_correlation", "y ~ x + condition + age", {}),
    ("chi_square", "condition ~ dose", {"weights": "events"}),
    ("chi_square", "answer ~ condition", {"direction": "c > a", "event": "no"}),
    ("fisher", "answer ~ time", {"direction": "t2 < t1", "event": "no", **ONE_TAIL}),
    ("fisher", "hit ~ condition", {}),
    ("binomial", "answer ~ 1", {"event": "no", "estimate_only": True}),
    ("mcnemar", "answer ~ time", {"direction": "t2 > t1", "where": "item == 2", **PERSON, **ONE_TAIL}),
    ("anova", "y ~ condition", {}),
    ("anova", "y ~ group * condition", {"term": "condition:group"}),
    ("anova", "y ~ group * condition", {"term": "group", "direction": "young > old"}),
    ("anova", "y ~ group * condition", {"term": "group", "robust": True}),
    ("anova", "y ~ group * condition", {"term": "condition", **TREND}),
    ("anova", "y ~ dose + condition", {"term": "dose", "cluster": "person"}),
    ("ancova", "y ~ dose * x", {"term": "dose", "direction": "100000 > 1", **ONE_TAIL}),
    ("linear", "y ~ 1", {"mu": 1, "cluster": "group:twin"}),
    ("linear", "y ~ x + condition", {}),
    ("linear", "y ~ x + condition + age", {"against": "y ~ x", "robust": True}),
    ("linear", "y ~ x * condition * hit", {"term": "x"}),
    ("linear", "y ~ x * factor(dose)", {"term": "dose"}),
    ("linear", "y ~ x + time + group + time:group", {"term": "group:time", "cluster": "person"}),
    ("linear", "season ~ x + time", {"term": "time", "time": "day"}),
    ("linear", "y ~ condition", {"time": "row order"}),
    ("linear", "gappy ~ 1", {"time": "minute"}),
    ("linear", "season ~ minute", {"time": "minute", "robust": True}),
    ("linear", "walk ~ x * condition", {"term": "condition", "time": "minute"}),
    ("linear", "walk ~ x", {"time": "minute", "robust": True}),
    ("linear", "waves ~ minute", {"time": "minute"}),
    ("newey_west", "walk ~ condition + x", {"term": "condition", "time": "day", "lags": 7}),
    ("interrupted_level", "walk ~ law + x", {"time": "day", "direction": "positive", **ONE_TAIL}),
    ("interrupted_slope", "waves ~ law", {"time": "minute", "direction": "positive"}),
    ("interrupted_slope", "y ~ group + condition", {"time": "row order", "direction": "young > old"}),
    ("anova", "y ~ condition * group", {"term": "condition", "post_hoc": "tukey"}),
    ("ancova", "y ~ dose + x * hit", {"term": "dose", "post_hoc": "dunnett", "control": "2.5", "cluster": "person"}),
    ("anova", "y ~ condition * time", {"term": "condition:time", "post_hoc": "simple effects", "robust": True}),
    ("binomial_regression", "events / tries ~ condition * x", {"term": "condition"}),
    ("binomial_regression", "cbind(events, tries) ~ condition + x", {"term": "condition", "robust": True}),
    ("binomial_regression", "events / tries ~ time", {"direction": "t2 > t1", **PERSON}),
    ("binomial_regression", "events / tries ~ 1", {"mu": 0.3, "robust": True}),
    ("cox", "Surv(events, hit) ~ x + strata(group, time)", {}),
    ("cox", "Surv(events, hit) ~ condition + x", {"term": "condition", "cluster": "item"}),
    ("cox", "Surv(events, hit) ~ time + strata(group)", {"cluster": "person:item"}),
    ("mixed", "y ~ x * factor(dose) + (x | person)", {"term": "x:dose"}),
    ("logistic", "answer ~ condition * x", {"term": "condition", "event": "no"}),
    ("logistic", "hit ~ condition + x", {"against": "hit ~ x", "cluster": "person"}),
    ("logistic", "hit ~ time * x", {"term": "time", "direction": "t2 > t1", "cluster": "person", **ONE_TAIL}),
    ("logistic", "hit ~ 1", {"mu": 0.4}),
    ("poisson", "events ~ condition * time + offset(log(hours))", {"term": "condition", "robust": True}),
    ("poisson", "events ~ 1 + offset(log(hours))", {}),
    ("poisson", "events ~ 1", {"robust": True, "mu": 2}),
    ("poisson", "events ~ x + time", {"term": "x", "robust": True}),
    ("negative_binomial", "events ~ condition * time + offset(log(hours))", {"term": "condition", "robust": True}),
    ("negative_binomial", "events ~ x + time", {"term": "x", "robust": True}),
    ("rm_anova", "y ~ condition", PERSON),
    ("rm_anova", "y ~ time", PERSON),
    ("rm_anova", "y ~ time * condition", PERSON),
    ("rm_anova", "y ~ time * condition", {"term": "condition", **TREND, **PERSON}),
    ("mixed_anova", "y ~ condition * group", {"term": "condition", **PERSON}),
    ("mixed_anova", "y ~ condition * group * time", PERSON),
    ("mixed_anova", "y ~ group * time", {"term": "time", "direction": "t2 > t1", **PERSON}),
    ("mixed_anova", "y ~ group * time", {"term": "group:time", "direction": "negative", **PERSON, **ONE_TAIL}),
    ("mixed", "y ~ condition * time + (1 | group:twin)", {"term": "condition"}),
    ("mixed", "y ~ x + (x || person)", {"direction": "positive", **ONE_TAIL}),
    ("mixed_logistic", "answer ~ condition + (1 | person)", {}),
    ("mediation", "y ~ x + hours + condition", {"mediator": "hours", "direction": "negative", **ONE_TAIL}),
]
SURVEY = {"weights": "weight", "strata": "stratum", "cluster": "twin"}
IMPUTE = {"missing": "impute", "imputations": 20}
OPTIONS += [
    ("linear", "gappy ~ 1", {"mu": 1, "survey": SURVEY, "where": "person != 3"}),
    ("linear", "y ~ x * condition", {"term": "condition", "survey": {"weights": "weight", "cluster": "person"}}),
    ("welch_t", "y ~ time", {"direction": "t2 > t1", "survey": {"weights": "weight"}, "where": "item < 4", **ONE_TAIL}),
    ("logistic", "answer ~ 1", {"mu": 0.4, "survey": {"weights": "weight", "strata": "condition"}}),
    ("logistic", "answer ~ time + x", {"term": "time", "survey": SURVEY | {"sampled": "sampled"}}),
    ("poisson", "events ~ condition + offset(log(hours))", {"survey": SURVEY}),
    ("linear", "gappy ~ 1", {"mu": 1, "auxiliary": ["rating"], **IMPUTE}),
    ("welch_anova", "gappy ~ dose", {"auxiliary": ["x"], "where": "item > 0", **IMPUTE}),
    ("linear", "gappy ~ kind * x", {"term": "x", "direction": "positive", **IMPUTE, **ONE_TAIL}),
    ("logistic", "reply ~ time + gappy", {"term": "time", "event": "no", **IMPUTE}),
    ("poisson", "tally ~ condition + offset(log(hours))", {"auxiliary": ["y"], **IMPUTE}),
    ("cox", "Surv(hours, answer) ~ gappy", IMPUTE),
    ("ordinal", "dose ~ gappy", IMPUTE | {"imputations": 5}),
    ("negative_binomial", "events ~ gappy", IMPUTE | {"imputations": 5}),
    ("negative_binomial", "events ~ gappy", IMPUTE | {"imputations": 5, "robust": True}),
]
Y, GROUP, TIME, X = 'y "1" \\n {0}', "it's\na #group", "class", "größe $x 😀"
WEIGHT, GAPS = "w\\ '1'", "g: + ~"
LEVELS = ['a"); stop("x', "b\\ `{1}` 'é'\n%s", "NA"]
WITH_HOSTILE_NAMES = [
    ("welch_t", f"`{Y}` ~ `{GROUP}`", {"where": f"`{X}` > 2 and `{GROUP}` != 'NA'"}),
    ("paired_t", f"`{Y}` ~ `{TIME}`", {"subject": "a`b"}),
    ("linear", f"`{Y}` ~ `{GROUP}` * `{X}`", {"term": GROUP, "contrast": dict(zip(LEVELS, (1, -2, 1), strict=True))}),
    ("logistic", f"C ~ `{GROUP}` * `{TIME}`", {"term": GROUP, "event": LEVELS[1], "cluster": "a`b"}),
    ("rm_anova", f"`{Y}` ~ `{GROUP}` * `{TIME}`", {"subject": "a`b"}),
    ("mixed_anova", f"`{Y}` ~ rows * `{TIME}`", {"term": TIME, "direction": "positive", "subject": "a`b"}),
    ("fisher", f"C ~ `{TIME}`", {}),
    ("linear", f"`{Y}` ~ `{TIME}`", {"survey": {"weights": WEIGHT, "strata": GROUP, "cluster": "a`b"}}),
    ("linear", f"`{Y}` ~ `{GAPS}`", {"auxiliary": [X, "rows"], **IMPUTE}),
]


def wider_trials():
    table = trials()
    return table.assign(
        gappy=table.y.mask(table.index % 7 == 0),
        kind=pd.Series(np.array(["p", "q", "r"])[table.index % 3]).mask(table.index % 5 == 0),
        dose=np.array([1, 2.5, 100000])[table.index % 3],
        twin=table.person.where(table.person < 9, table.person - 9),
        answer=np.where(table.hit == 1, "yes", "no"),
        minute=1000.0 - table.index,
        day=pd.date_range("2020-01-01", periods=len(table)).strftime("%Y-%m-%d"),
        season=table.age % 1 + table.hours + 3 * np.sin(table.index),
        walk=(table.y - table.y.mean()).cumsum(),
        waves=table.y + 4 * np.sin(table.index / 2),
        law=1.0 * (table.index > 100),
        tries=table.events + table.item + 1,
        weight=table.hours.mask(table.index % 31 == 0, 0).mask(table.index % 37 == 0),
        stratum=np.select([table.person < 9, table.person < 23], [1.0, 2.0], 3.0),  # The last has one unit.
        sampled=np.select([table.person < 9, table.person < 23], [11.0, 14.0], 1.0),
        reply=pd.Series(np.where(table.hit == 1, "yes", "no")).mask(table.index % 9 == 0),
        tally=table.events.mask(table.index % 6 == 0),
        tenths=table.y.round(1),
        fifths=(table.x / 5).round(1),
    )


def hostile_trials():
    table = trials()
    columns = {Y: table.y, X: table.x, "a`b": table.person.map("'{}\\".format), TIME: 1.0 * (table.time == "t2")}
    columns[GROUP] = table.condition.map(dict(zip("abc", LEVELS, strict=True)))
    columns |= {WEIGHT: table.hours, GAPS: columns[GROUP].mask(table.index % 8 == 0)}
    columns["C"] = table.hit.map(dict(enumerate(LEVELS)))
    return pd.DataFrame(columns | {"rows": table.group.map({"old": LEVELS[0], "young": LEVELS[1]})})


@pytest.fixture(scope="module")
def tested():
    """The tables, and each hypothesis as it is locked, with the catalogue's result."""
    tables, cases = {"wider": wider_trials(), "it's hostile": hostile_trials()}, []
    for name, method in methods().items():
        example = method.example()
        tables[name] = example.table
        cases.append((name, name, example.formula, example.fields))
    cases += [("wider", *each) for each in OPTIONS] + [("it's hostile", *each) for each in WITH_HOSTILE_NAMES]
    found = {}
    for number, (table, test, formula, fields) in enumerate(cases):
        own = {"id": f"{test}_{number}", "statement": 'A "claim".\nstop(1)', "table": table, "fallback": "none"}
        hypothesis = settled(Hypothesis(**own | {"test": test, "formula": formula} | fields), tables[table]).hypothesis
        found[hypothesis.id] = hypothesis, run_test(hypothesis, tables[table], 0.05, brief=not hypothesis.post_hoc)
    return tables, found


@pytest.fixture(scope="module")
def folder(tested, tmp_path_factory):
    (tables, found), root = tested, tmp_path_factory.mktemp("scripts")
    scripts = Scripts(tables)
    for hypothesis, result in found.values():
        scripts.add(hypothesis, result)
    for name, content in [*scripts.files(), *((f"prepared/{n}.parquet", t.to_parquet()) for n, t in tables.items())]:
        with written_on_exit(root / name, content):
            pass
    return root


def wrong_among(answers, found, loose=()):
    """A printed answer has six digits. One that is said to differ by a convention is held to a twentieth."""
    wrong = {}
    for name, given in answers.items():
        hypothesis, result = found[name]
        wanted = {each for each in ("statistic", "p") if getattr(result, each) is not None} or {"estimate"}
        problems = disagreements(given, result, 0.01 if name in loose else 1e-5)
        if problems := problems + [f"no {each}" for each in wanted - given.keys()]:
            wrong[name] = (hypothesis.formula, problems)
    return wrong


@pytest.mark.heavy
def test_every_cell_gives_the_catalogues_result(tested):
    (tables, found), answers, ours = tested, {}, []

    @contextmanager
    def answering(name):
        yield lambda **given: answers.update({name: as_answers(**given)})

    def fit_test(table, **fields):
        ours.append(fields["test"])
        return run_test(Hypothesis(id="H", statement="A test.", fallback="none", **fields), table, 0.05, brief=True)

    for hypothesis, _ in found.values():
        source = "\n".join(written(hypothesis, tables[hypothesis.table])[1])
        analysis = SimpleNamespace(answering=answering, fit_test=fit_test, data=tables)
        exec("\n".join([*imports_of([source]), source]), {"analysis": analysis})
    assert answers.keys() == found.keys() and wrong_among(answers, found) == {}
    assert ours == [] and sum("comparisons" in each for each in answers.values()) == 3


@pytest.mark.heavy
@pytest.mark.parametrize("script", ["analysis.py", "analysis.R"])
def test_a_script_prints_the_catalogues_result_for_every_method(script, tested, folder):
    runner = sys.executable if script.endswith(".py") else program("Rscript")
    assert "ai_scientist_nb" not in (folder / "scripts" / script).read_text()
    done = subprocess.run([runner, f"scripts/{script}"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr[-3000:]
    answers = {
        name: {key: float(value) for key, value in re.findall(r"(\w+) = ([^,]+)", rest)}
        for name, rest in re.findall(r"(?m)^(\w+): (.*)", done.stdout)
    }
    assert answers.keys() == tested[1].keys(), re.findall(r".* form here.*", done.stdout)
    stated = re.findall(r"(?m)^(\w+) may differ.* within ([\d.]+) standard errors.* plus (\d+)%", done.stdout)
    assert len(stated) == (0 if script.endswith(".py") else sum(h.missing == "impute" for h, _ in tested[1].values()))
    for name, errors, percent in stated:  # R's imputations are others, so they are held to what the script says.
        given, result = answers.pop(name), tested[1][name][1]
        theirs, ours = np.array([given["statistic"], result.statistic]) ** (0.5 if result.symbol == "F" else 1)
        assert abs(theirs - ours) < float(errors) + abs(ours) * int(percent) / 100, name
        assert not result.se or abs(given["estimate"] - result.estimate) < float(errors) * result.se, name
    assert wrong_among(answers, tested[1], re.findall(r"(?m)^(\w+) may differ", done.stdout)) == {}


@pytest.mark.heavy
def test_every_cell_with_its_usual_fallback_is_python(tested):
    tables, found = tested
    usual = [hypothesis.model_copy(update={"fallback": None}) for hypothesis, _ in found.values()]
    trees = [ast.parse("\n".join(written(each, tables[each.table])[1])) for each in usual]
    assert sum(len(tree.body) == 2 for tree in trees) > 10


@pytest.mark.parametrize(
    "where",
    [
        "kind != 'p'",
        "not kind == 'p'",
        "not (gappy > 1 and kind in ['p', 'q'])",
        "kind not in ['p'] or not -1 < gappy < 1",
        "not hit or missing(kind)",
        "gappy != rating and 'q' == kind",
    ],
)
def test_a_filter_in_pandas_treats_a_missing_value_as_the_plan_does(where):
    table = wider_trials()
    seen = settled(Hypothesis(id="H1", statement="A claim.", formula="y ~ 1", test="one_sample_t"), table)
    assert eval(PythonCode(seen, table).condition(where)).equals(matching(where, table))


def test_names_and_levels_reach_a_cell_only_as_quoted_data():
    test, formula, fields = WITH_HOSTILE_NAMES[2]
    hypothesis = Hypothesis(id="H1", statement="A claim.", table="t", test=test, formula=formula, **fields)
    tree = ast.parse("\n".join(written(hypothesis, hostile_trials())[1]))
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    assert {Y, GROUP, X, LEVELS[0], LEVELS[1]} <= texts
    assert [text for text in texts if "~" in text] == ["y_1_n_0 ~ it_s_a_group + gr_e_x + it_s_a_group:gr_e_x"]
