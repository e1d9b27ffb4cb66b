import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from PIL import Image

from ai_scientist_nb.data.samples import read_samples
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.search.conclusion import for_unlabelled
from ai_scientist_nb.search.scoring import Scorer
from ai_scientist_nb.search.splitting import pose, targets_and_features
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.study.sections import SearchSettings
from ai_scientist_nb.study.settings import Settings

PICTURES = np.random.default_rng(0).integers(256, size=(8, 9, 10), dtype=np.uint8)
MASS = np.arange(8.0) + 0.5


def as_npz(folder):
    np.savez(folder / "all.npz", x=PICTURES, mass=MASS)
    return [folder / "all.npz"]


def as_hdf5(folder):
    with h5py.File(folder / "all.h5", "w") as file:
        file["x"], file["mass"], file["box_size"] = PICTURES, MASS[:, None], 1000
    return [folder / "all.h5"]


def as_fits(folder):
    table = fits.BinTableHDU.from_columns([fits.Column("mass", "D", array=MASS)])
    fits.HDUList([fits.PrimaryHDU(PICTURES.astype(">f4")), table]).writeto(folder / "x.fits")
    return [folder / "x.fits"]


def as_array_and_table(folder):
    np.save(folder / "x.npy", PICTURES)
    pd.DataFrame({"mass": MASS}).to_csv(folder / "targets.csv", index=False)
    return [folder / "x.npy", folder / "targets.csv"]


def as_folder_of_two_arrays(folder):
    np.save(folder / "x.npy", PICTURES)
    np.save(folder / "mass.npy", MASS)
    return [folder]


def as_pictures_and_table(folder):
    """Named by number, as in Galaxy Zoo, and listed in another order than the files sort in."""
    (folder / "images").mkdir()
    for number, picture in enumerate(PICTURES):
        mode = ("L", "RGB", "RGBA", "P")[number % 4]
        Image.fromarray(picture).convert(mode).save(folder / "images" / f"{12 - number:04}.PNG")
    (folder / "images" / ".DS_Store").write_bytes(b"litter")
    pd.DataFrame({"galaxy": 12 - np.arange(8), "mass": MASS}).to_csv(folder / "solutions.csv", index=False)
    return [folder]


def as_zip(folder):
    (folder / "all").mkdir()
    as_pictures_and_table(folder / "all")
    return [folder / shutil.make_archive(folder / "all", "zip", folder, "all")]


def as_a_file_for_each_row(folder):
    for number, picture in enumerate(PICTURES):
        np.savez(folder / f"run{number}.npz", field=picture, mass=MASS[number])
    return [folder]


@pytest.mark.parametrize(
    "write",
    [
        *(as_npz, as_hdf5, as_fits, as_array_and_table, as_folder_of_two_arrays),
        *(as_pictures_and_table, as_zip, as_a_file_for_each_row),
    ],
)
def test_every_way_of_saving_gives_the_same_rows(write, tmp_path):
    samples = read_samples(write(tmp_path))
    targets, [feature] = targets_and_features(samples, SearchSettings(targets=["mass"], metric="rmse"))
    assert samples.frame[targets[0]].tolist() == MASS.tolist()
    assert np.array_equal(np.stack(samples.frame[feature]), PICTURES)
    assert samples.arrays[feature][0].dtype.isnative


def test_folders_are_classes_and_a_files_name_is_no_feature(tmp_path):
    for number, picture in enumerate(PICTURES):
        (folder := tmp_path / ("spiral" if number < 3 else "elliptical")).mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / f"{number}.png")
    samples = read_samples([tmp_path])
    assert samples.frame.label.value_counts().to_dict() == {"elliptical": 5, "spiral": 3}
    assert targets_and_features(samples, SearchSettings(targets=["label"], metric="f1")) == (["label"], ["image"])


def test_an_array_of_parameters_is_several_targets(tmp_path):
    np.savez(tmp_path / "all.npz", x=PICTURES, theta=np.c_[MASS, -MASS])
    samples = read_samples([tmp_path / "all.npz"])
    assert targets_and_features(samples, SearchSettings(targets=["theta"], metric="r2"))[0] == ["theta_1", "theta_2"]


def test_a_missing_or_damaged_picture_is_named(tmp_path):
    as_pictures_and_table(tmp_path)
    (tmp_path / "images" / "0007.PNG").write_bytes(b"<html>Not found</html>")
    with pytest.raises(BadInput, match=r"images/0007\.PNG cannot be read: it is no picture"):
        read_samples([tmp_path])
    (tmp_path / "images" / "0007.PNG").unlink()
    with pytest.raises(BadInput, match="galaxy names files that are not there: 7"):
        read_samples([tmp_path])


def test_an_array_with_other_rows_than_its_table_is_refused(tmp_path):
    paths = as_array_and_table(tmp_path)
    np.save(paths[0], PICTURES[:7])
    with pytest.raises(BadInput, match=r"the table has 8 rows, but the first axis of x \(7, 9, 10\)"):
        read_samples(paths)


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{"a": 1}, None]))
    with pytest.raises(BadInput, match="holds Python objects"):
        read_samples([tmp_path / "x.npy"])


def test_two_columns_that_could_each_name_the_files_are_not_guessed_between(tmp_path):
    as_pictures_and_table(tmp_path)
    table = pd.read_csv(tmp_path / "solutions.csv")
    table.assign(rank=np.arange(5, 13)).to_csv(tmp_path / "solutions.csv", index=False)
    with pytest.raises(BadInput, match="Both galaxy and rank could name the files"):
        read_samples([tmp_path])


def test_train_and_test_folders_are_not_taken_for_classes(tmp_path):
    for number, picture in enumerate(PICTURES):
        (folder := tmp_path / ("train", "test")[number % 2] / "spiral").mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / f"{number}.png")
    with pytest.raises(BadInput, match="test, train are parts of a split"):
        read_samples([tmp_path])


def test_arrays_that_are_named_after_their_part_are_matched(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=np.tile(PICTURES, (5, 1, 1)), y_train=np.tile(MASS, 5))
    np.savez(tmp_path / "b.npz", x_test=PICTURES + 1, y_test=MASS)
    settings = Settings(search=SearchSettings(targets=["y_train"], metric="rmse"))
    task = pose(
        read_samples([tmp_path / "a.npz"]), read_samples([tmp_path / "b.npz"]), settings, METRICS["rmse"], []
    ).task
    assert (task.arrays, task.n_test, task.test_is_given) == ({"x_train": [9, 10]}, 8, True)


def test_a_bare_folder_of_test_images_takes_its_identifiers_from_their_names(tmp_path):
    for part, numbers in (("train", range(100, 130)), ("test", range(200, 208))):
        (tmp_path / part).mkdir()
        for number in numbers:
            Image.fromarray(PICTURES[number % 8]).save(tmp_path / part / f"{number}.png")
    pd.DataFrame({"galaxy": range(100, 130), "mass": range(30)}).to_csv(tmp_path / "labels.csv", index=False)
    train, test = read_samples([tmp_path / "train", tmp_path / "labels.csv"]), read_samples([tmp_path / "test"])
    problem = pose(train, test, Settings(search=SearchSettings(targets=["mass"], metric="mae")), METRICS["mae"], [])
    table = for_unlabelled(Scorer(problem, METRICS["mae"], problem.unlabelled.predict), np.zeros((8, 1)))
    assert table.galaxy.tolist() == [str(number) for number in range(200, 208)]
