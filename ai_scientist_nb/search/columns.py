"""Which columns are targets and which are features, and whether the files can serve as such."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.data.grid import some_of
from ai_scientist_nb.data.samples import Samples
from ai_scientist_nb.data.tables import as_levels
from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.study.sections import SearchSettings

MOST_CLASSES = 1000


def matching(patterns: list[str], columns: list[str], flag: str) -> list[str]:
    """A name, a pattern such as `Class*`, or the name of an array that became the columns NAME_1, NAME_2 and so on."""
    chosen = []
    for pattern in patterns:
        found = [name for name in columns if name == pattern]
        found = found or [name for name in columns if re.fullmatch(rf"{re.escape(pattern)}_\d+", name)]
        found = found or [name for name in columns if fnmatchcase(name, pattern)]
        if not found and "," in pattern:
            found = matching([part.strip() for part in pattern.split(",")], columns, flag)
        if not found:
            raise BadInput(f'{flag} "{pattern}" names no column; {suggestion(pattern, columns)}')
        chosen += found
    return list(dict.fromkeys(chosen))


def targets_and_features(samples: Samples, settings: SearchSettings) -> tuple[list[str], list[str]]:
    """File names are no feature, since people sort files by their class."""
    columns = [*samples.table.frame, *samples.arrays]
    targets = matching(settings.targets, columns, "--target")
    if arrays := [name for name in targets if name in samples.arrays]:
        raise BadInput(f"The target {arrays[0]} holds an array in each row. A target is a number or a class.")
    for flag, name in (("--id", settings.id), ("--split-by", settings.split_by)):
        if name and name not in samples.table.frame:
            raise BadInput(f'{flag} "{name}" names no column; {suggestion(name, samples.table.frame)}')
    withheld = {*targets, *matching(settings.ignore, columns, "--ignore"), settings.id, samples.file_column}
    if not (features := [name for name in columns if name not in withheld]):
        raise BadInput(f"Nothing is left to predict {some_of(targets)} from. Give more columns, or ignore fewer.")
    return targets, features


def check_target(samples: Samples, name: str, is_class: bool, metric: str) -> None:
    values, where = samples.table.frame[name].dropna(), f"{samples.table.name}: the target {name}"
    if problem := samples.table.problems.get(name):
        raise BadInput(f"{where} cannot be used as it is: {problem}.")
    if not is_numeric_dtype(values):
        if not is_class:
            raise BadInput(f"{where} holds text, and {metric} scores numbers. For classes, use accuracy, f1 or auc.")
    elif not np.isfinite(values).all():
        raise BadInput(f"{where} is infinite in line {values.index[~np.isfinite(values)][0]}. Correct or empty it.")
    if is_class and values.nunique() > min(MOST_CLASSES, max(10, len(values) / 2)):
        raise BadInput(
            f"{where} has {values.nunique():,} different values, too many to be the classes that {metric} scores. "
            "For numbers, use rmse, mae or r2."
        )


def aligned(test: Samples, train: pd.DataFrame, required: list[str], file_column: str | None) -> pd.DataFrame:
    """The test rows, with each column under the name and of the kind that it has for training."""
    # Arrays are often named after their part of the split, as x_test is.
    renamed = {old: new for old in test.frame if old not in train and (new := old.replace("test", "train")) in train}
    frame, name = (
        test.frame.rename(columns={old: new for old, new in renamed.items() if new not in test.frame}),
        test.table.name,
    )
    if file_column and test.file_column and file_column not in frame:
        files, has_endings = as_levels(frame[test.file_column]), train[file_column].str.contains(".", regex=False).any()
        frame[file_column] = files if has_endings else files.map(lambda file: PurePosixPath(file).stem)
    if missing := [column for column in required if column not in frame]:
        raise BadInput(f"The test data, {name}, lack {some_of(missing)}. Add it there, or leave it out with --ignore.")
    for column in (column for column in train if column in frame and train[column].dtype != object):
        if frame[column].isna().all():
            frame[column] = frame[column].astype(train[column].dtype)
        elif not is_numeric_dtype(train[column]):
            frame[column] = as_levels(frame[column])
        elif not is_numeric_dtype(frame[column]):
            if train[column].notna().any():
                problem = test.table.problems.get(column, "it holds text")
                raise BadInput(f"{column} holds numbers for training, but not in the test data, {name}: {problem}.")
            frame[column] = np.nan
    return frame[train.columns.intersection(frame.columns)]


def shape_of(arrays: pd.Series) -> list[int]:
    shapes = {array.shape for array in arrays}
    if len({len(shape) for shape in shapes}) > 1:
        raise BadInput(f"The arrays of {arrays.name} differ in their axes: {some_of(sorted(shapes))}. Make them alike.")
    return [lengths[0] if len(set(lengths)) == 1 else -1 for lengths in zip(*shapes, strict=True)]
