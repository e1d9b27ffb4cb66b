"""The stage notebooks and templates that come with the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them beside it.
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent


def shipped(name: str, study: Path | None = None) -> Path:
    """Return the shipped file at `name`, such as `templates/prompts/ideas.jinja`, or the study's own copy."""
    return study / name if study and (study / name).is_file() else ROOT / name
