"""Find the Pandoc that pip installed with this package."""

import shutil
from importlib.resources import files

from ai_scientist_nb.errors import ScientistError


def bundled_pandoc() -> str:
    """Return its path, whatever other Pandoc the machine has.

    pypandoc's own search prefers any later release, and gives the one on PATH to a thread that asks while it searches.
    """
    if path := shutil.which(str(files("pypandoc") / "files" / "pandoc")):
        return path
    raise ScientistError("Pandoc is missing. Install it again with `pip install --force-reinstall pypandoc-binary`.")
