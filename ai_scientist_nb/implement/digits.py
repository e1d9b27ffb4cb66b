"""`example:digits`: the small images of handwritten digits that come with scikit-learn."""

from ai_scientist_nb.implement.rows import packed
from ai_scientist_nb.study.folder import Study

NAME, FILE, TARGET = "example:digits", "data/digits.npz", "digit"
CREDIT = (
    "The images are from the Optical Recognition of Handwritten Digits data of E. Alpaydin and C. Kaynak "
    "(UCI Machine Learning Repository), as distributed with scikit-learn."
)


def content() -> bytes:
    """Return the images and their digits as an .npz file."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    return packed({"image": digits.images.astype("<f4"), TARGET: digits.target.astype("<i8")})


def credit_in(study: Study) -> str | None:
    """Return the credit for the digits, if they are what the study uses."""
    return CREDIT if study.settings.data == [FILE] and study.path(FILE).read_bytes() == content() else None
