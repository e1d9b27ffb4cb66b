"""The cells of a plain error analysis, which code writes for any search. Each starts with its names, as literals."""

from pprint import pformat
from typing import Any

from ai_scientist_nb.search.record import FEATURED, STRONG, TRIVIAL, SearchTask

MOST_DESCRIBED = 12
RIVALS = {FEATURED: "baseline with derived features", STRONG: "strong baseline", TRIVIAL: "trivial baseline"}
CASES = """\
cases = pd.concat([tables["train"].assign(**{part: "Training"}), df.assign(**{part: "Test"})])
described = sample_table(cases, labels, by=part)[["Training", "Test"]]
record.table("cases", described, caption=caption)"""
ERRORS = """\
rows = {}
for (label, method), (observed, predicted) in pairs.items():
    error = df[predicted] - df[observed]
    squares = error**2
    rows[f"{label}, {method.lower()}" if label else method] = {
        "Mean error": error.mean(),
        "Median absolute error": error.abs().median(),
        "95th percentile": error.abs().quantile(0.95),
        "Share of the worst 5% (%)": 100 * squares.nlargest(max(1, len(df) // 20)).sum() / (squares.sum() or 1),
    }
caption = "Errors (predicted minus observed) on the test cases, with the worst cases’ share of the squared error"
record.table("errors", pd.DataFrame(rows).T.rename_axis("Method"), caption=caption)"""
BY_CLASS = """\
rows = {}
for name in classes:
    occurs, chosen = df[observed] == name, df[predicted] == name
    rows[name] = {
        "Cases": occurs.sum(),
        "Recall": chosen[occurs].mean(),
        "Precision": occurs[chosen].mean(),
        **{f"Recall, {rival}": (df[column] == name)[occurs].mean() for rival, column in rivals.items()},
    }
by_class = pd.DataFrame.from_dict(rows, orient="index").rename_axis(label).round(3)
record.table("errors_by_class", by_class, caption=caption)"""
BY_GROUP = '''\
def groups_of(values):
    """Each value if there are few, and otherwise thirds."""
    if values.nunique() <= 6:
        return values.map(lambda each: f"{each:g}" if isinstance(each, float) else str(each), "ignore")
    share = values.rank(pct=True)
    return pd.cut(share, [0, 1 / 3, 2 / 3, 1], labels=["lowest third", "middle third", "highest third"])


parts = {}
for column, label in labels.items():
    groups = [(name, rows) for name, rows in df.groupby(groups_of(df[column]), observed=True) if len(rows) >= 10]
    if len(groups) > 1:
        scores = {f"{label}: {name}": summary(rows) for name, rows in groups}
        parts[column] = pd.DataFrame.from_dict(scores, orient="index")
# The prediction comes first, and then the two features across which the score varies most.
spread = {column: np.ptp(part[judged_by]) for column, part in parts.items()}
shown = sorted(parts, key=lambda column: (column != predicted, -spread[column]))[: 2 + (predicted in parts)]
if shown:
    by_group = pd.concat(parts[column] for column in shown).rename_axis("Group")
    record.table("errors_by_group", by_group, caption=caption)'''
CALIBRATION = """\
happened, chance = df[observed] == {outcome}, df[probability]
if chance.nunique() > 2:
    bins = happened.groupby(pd.qcut(chance, min(10, max(2, len(df) // 25)), duplicates="drop"), observed=True)
    expected = chance.groupby(bins.ngroup()).mean().to_numpy()
    limits = np.array([stats.binomtest(int(b.sum()), len(b)).proportion_ci(method="wilson") for _, b in bins])
    figure, axes = plt.subplots(figsize=(3.1, 2.9))
    axes.plot([0, 1], [0, 1], color="0.4", linestyle="--", linewidth=0.8)
    axes.vlines(expected, *limits.T, color="C0", linewidth=0.8)
    axes.plot(expected, bins.mean(), "o", color="C0", ms=3.5)
    axes.set(xlabel=names[0], ylabel=names[1])
    caption = "Calibration of the selected method on the test cases, in bins of like size, with 95% Wilson intervals"
    record.figure("calibration", figure, caption=caption)
    gap = np.average(np.abs(bins.mean().to_numpy() - expected), weights=bins.size())
    record.value("calibration_error", gap, label="expected calibration error")"""


def cells(
    task: SearchTask, columns: dict[str, dict[str, str]], words: dict[str, str], classes: list[str]
) -> list[tuple[str, str]]:
    """Return each cell's reason and source. `columns` has each target's predictions, and `words` the printed names."""
    target, own = next(iter(columns.items()))
    rivals = [name for name in (FEATURED, STRONG, TRIVIAL) if name in own][:1]
    names: dict[str, Any] = {
        "observed": target,
        "predicted": own["selected"],
        "rivals": {RIVALS[n]: own[n] for n in rivals},
    }
    described = dict(list(words.items())[:MOST_DESCRIBED])
    caption = "The training and test cases"
    if len(described) < len(task.targets) + len(task.features):
        caption += ", on some of the variables"
    part = "part"
    while part in words:
        part += "_"
    made = [("Compare the training and test cases.", _cell(CASES, labels=described, part=part, caption=caption))]
    if task.classes:
        which = "each class" if len(classes) == len(task.classes[target]) else "some of the classes"
        caption = f"Recall and precision of the selected method on the test cases, for {which}"
        by_class = _cell(BY_CLASS, **names, classes=classes, label=words[target], caption=caption)
        made.append(("Find the classes on which the selected method errs.", by_class))
        made.append(("Check its probabilities against how often things happened.", _calibration(target, own, classes)))
    else:
        methods = {"selected": "Selected method"} | {name: RIVALS[name].capitalize() for name in rivals}
        pairs = {
            (words[each] if len(columns) > 1 else "", label): (each, found[method])
            for each, found in columns.items()
            for method, label in methods.items()
        }
        made.append(("Measure the bias and the size of the errors, and what outliers add.", _cell(ERRORS, pairs=pairs)))
    features = {name: label for name, label in words.items() if name not in task.targets}
    made.append(("Compare the errors across subgroups.", _by_group(task, names, features, words[target])))
    return made


def _cell(body: str, **names: Any) -> str:
    return "\n".join(
        [*(f"{name} = {pformat(value, width=100, sort_dicts=False)}" for name, value in names.items()), body]
    )


def _calibration(target: str, own: dict[str, str], classes: list[str]) -> str:
    if len(classes) == 2:
        axes = [f"Predicted probability of “{classes[1]}”", "Observed share"]
        given = {"probability": own[f"selected_p_{classes[1]}"], "event": classes[1]}
    else:
        axes = ["Probability of the predicted class", "Share that was right"]
        given = {"probability": own["selected_confidence"], "predicted": own["selected"]}
    body = CALIBRATION.format(outcome="event" if len(classes) == 2 else "df[predicted]")
    return _cell(body, observed=target, names=axes, **given)


def _by_group(task: SearchTask, names: dict[str, Any], labels: dict[str, str], target: str) -> str:
    if task.classes:
        title, score = "Accuracy", "(rows[{}] == rows[observed]).mean()"
    elif task.metric == "mae":
        title, score = "MAE", "(rows[{}] - rows[observed]).abs().mean()"
    else:
        title, score = "RMSE", "((rows[{}] - rows[observed]) ** 2).mean() ** 0.5"
    fields = {"Cases": "len(rows)"}
    if not task.classes:
        fields["Mean error"] = "(rows[predicted] - rows[observed]).mean()"
        labels = {names["predicted"]: "Prediction"} | labels
    fields[title] = score.format("predicted")
    fields |= {f"{title}, {rival}": score.format(f"rivals[{rival!r}]") for rival in names["rivals"]}
    summary = "".join(f"        {name!r}: {code},\n" for name, code in fields.items())
    caption = "Errors of the selected method in subgroups of the test cases"
    caption += f" ({target})" if len(task.targets) > 1 else ""
    caption += ", for the features across which its score varied most"
    body = f"\n\ndef summary(rows):\n    return {{\n{summary}    }}\n\n\n{BY_GROUP}"
    return _cell(body, **names, labels=labels, judged_by=title, caption=caption)
