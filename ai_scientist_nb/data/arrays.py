"""Images and arrays from a file's bytes: pictures, NumPy, HDF5 and FITS."""

import io
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from ai_scientist_nb.errors import BadInput

PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
FITS = (".fits", ".fit", ".fts")
ARRAYS = (".npy", ".npz", ".h5", ".hdf5", ".hdf", *FITS)
# Of all arrays together, once they are unpacked.
MOST_BYTES = 4 * 1024**3


def suffix_of(name: str) -> str:
    """Return a file name's ending, in lower case."""
    return PurePosixPath(name).suffix.lower()


def check_bytes(size: int, name: str) -> None:
    """Check that arrays of this size are within the limit."""
    if size > MOST_BYTES:
        raise BadInput(f"{name} unpacks past the limit of {MOST_BYTES:,} bytes. Give a part, or a lower resolution.")


def arrays_in(name: str, content: bytes) -> dict[str, np.ndarray]:
    """Return a file's arrays by their names, or by the file's where they have none. FITS tables are left out."""
    suffix, stem = suffix_of(name), PurePosixPath(name).stem
    read = _picture if suffix in PICTURES else _fits if suffix in FITS else _numpy if "np" in suffix else _hdf5
    try:
        with warnings.catch_warnings(action="ignore"):
            found = {key or stem: array for key, array in read(io.BytesIO(content), name)}
    except (BadInput, ImportError):
        raise
    except Exception as error:  # Each library has errors of its own, of no common kind, for a damaged file.
        if "pickle" in str(error):
            raise BadInput(f"{name} holds Python objects, or is no NumPy file. Save plain numbers or text.") from error
        reason = "it is no picture" if "identify" in str(error) else " ".join(str(error).split())[:200].rstrip(".")
        raise BadInput(f"{name} cannot be read: {reason}. Check that it is whole and rightly named.") from error
    return {key: array.astype(array.dtype.newbyteorder("="), copy=False) for key, array in found.items()}


def _picture(file: io.BytesIO, _: str) -> Iterator[tuple[str, np.ndarray]]:
    """Grey as height by width, and colour with three channels, however the file stores it."""
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(Image.open(file))
    if picture.mode.startswith(("I", "F")):
        yield "", np.asarray(picture)
        return
    pixels = np.asarray(picture.convert("RGB"))
    yield "", pixels[..., 0].copy() if (pixels == pixels[..., :1]).all() else pixels


def _numpy(file: io.BytesIO, name: str) -> Iterator[tuple[str, np.ndarray]]:
    held = np.load(file, allow_pickle=False)
    if isinstance(held, np.ndarray):
        yield "", held
    else:
        check_bytes(sum(member.file_size for member in held.zip.infolist()), name)
        yield from held.items()


def _hdf5(file: io.BytesIO, name: str) -> Iterator[tuple[str, np.ndarray]]:
    import h5py

    with h5py.File(file) as held:
        keys: list[str] = []
        held.visit(keys.append)
        sets = {key: held[key] for key in keys if isinstance(held[key], h5py.Dataset)}
        check_bytes(sum(each.nbytes for each in sets.values()), name)
        for key, each in sets.items():
            if each.external or each.is_virtual:
                raise BadInput(f"{name} keeps {key} in other files. Save a copy that holds its own data.")
            yield key, np.asarray(each[()])


def _fits(file: io.BytesIO, _: str) -> Iterator[tuple[str, np.ndarray]]:
    from astropy.io import fits

    with fits.open(file) as units:
        for number, unit in enumerate(units):
            if unit.is_image and unit.data is not None:
                yield (unit.name.lower() or f"image_{number}") if number else "", np.array(unit.data)


def holds_fits_table(content: bytes) -> bool:
    """Return whether a FITS file holds anything but images."""
    from astropy.io import fits

    with warnings.catch_warnings(action="ignore"), fits.open(io.BytesIO(content)) as units:
        return any(not unit.is_image for unit in units)
