"""The error analysis that code writes, run on predictions whose errors are known."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from support.stored_search import TASK

from ai_scientist_nb import record
from ai_scientist_nb.search import error_cells
from ai_scientist_nb.search.record import SearchTask
from ai_scientist_nb.stages import sample_table

ODD = 'it\'s {a} "site"'


def recorded(rows, columns, **task):
    task = SearchTask(**TASK | {"targets": list(columns), "features": ["part", ODD]} | task)
    classes = task.classes.get(task.targets[0], [])
    words = {name: name.title() for name in (*columns, *task.features)}
    known = {"np": np, "pd": pd, "plt": plt, "stats": stats, "record": record, "sample_table": sample_table}
    with record.captured() as items:
        for _, source in error_cells.cells(task, columns, words, classes):
            exec(source, known | {"df": rows, "tables": {"train": rows}})
    plt.close("all")
    return {item["name"]: item for item in items}


def frame(item):
    return pd.DataFrame(item["rows"], columns=item["columns"]).set_index(item["columns"][0])


def cases(count=120):
    part = np.where(np.arange(count) == 0, np.nan, np.random.default_rng(0).normal(size=count))
    return pd.DataFrame({"part": part, ODD: np.tile(["north", "south"], count // 2)})


def test_a_subgroup_on_which_the_method_is_biased_stands_out():
    rows = cases().assign(y=np.arange(120.0))
    rows = rows.assign(ours=rows.y + np.where(rows[ODD] == "south", 3, -1), theirs=rows.y - 4)
    found = recorded(rows, {"y": {"selected": "ours", "strong": "theirs"}})
    assert frame(found["errors"])["Mean error"].to_dict() == {"Selected method": 1, "Strong baseline": -4}
    assert frame(found["errors"]).iloc[0, -1] == pytest.approx(100 * 6 * 9 / (60 * 9 + 60))
    groups = frame(found["errors_by_group"])
    assert groups.loc[f"{ODD.title()}: south"].tolist() == [60, 3, 3, 4]
    assert list(groups.index[:4]) == [
        *(f"Prediction: {x} third" for x in ("lowest", "middle", "highest")),
        groups.index[3],
    ]
    assert frame(found["cases"]).iloc[0].tolist() == ["120", "120"]


def test_a_trivial_winner_and_several_targets_still_get_their_tables():
    rows = cases(12).assign(y=np.arange(12.0), z=1.0, mean=5.5)
    found = recorded(rows, {"y": {"selected": "mean"}, "z": {"selected": "z"}})
    assert frame(found["errors"])["Median absolute error"].to_dict() == {
        "Y, selected method": 3,
        "Z, selected method": 0,
    }


@pytest.mark.parametrize("classes", [["no", "yes"], ["a", "b", "never"]])
def test_classes_get_their_recall_and_precision_and_a_calibration(classes):
    random = np.random.default_rng(1)
    chance = random.uniform(size=120)
    names = np.array(classes)
    rows = cases().assign(y=names[(random.uniform(size=120) < chance) * 1], ours=names[(chance > 0.5) * 1])
    rows = rows.assign(theirs=classes[0], p=chance, sure=np.maximum(chance, 1 - chance))
    own = {"selected": "ours", "trivial": "theirs", "selected_confidence": "sure", f"selected_p_{classes[1]}": "p"}
    found = recorded(rows, {"y": own}, classes={"y": classes}, metric="accuracy")
    precision, recall, _, _ = metrics.precision_recall_fscore_support(rows.y, rows.ours)
    by_class = frame(found["errors_by_class"])[:2]
    assert by_class[["Precision", "Recall"]].to_numpy() == pytest.approx(np.c_[precision, recall], abs=5e-4)
    assert found["calibration"]["kind"] == "figure" and 0 < found["calibration_error"]["value"] < 0.1
