"""Find a local model's GGUF file, downloading and converting it the first time."""

import os
import shutil
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from ai_scientist_nb.errors import BadInput, ScientistError

BUILTIN = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
BYTES_TO_CONVERT = 5e9


def cache_folder() -> Path:
    """Return the user's folder for downloads and cached replies."""
    return Path(os.environ.get("SCIENTIST_CACHE") or platformdirs.user_cache_dir("ai-scientist-nb"))


def cached_path(name: str) -> Path:
    """Return where the GGUF file of the model with this name is kept."""
    return cache_folder() / "models" / (name.replace("/", "--").removesuffix(".gguf") + ".gguf")


def fetch(name: str, offline: bool) -> Path:
    """Return the GGUF file for a path, an OWNER/REPOSITORY/FILE.gguf on Hugging Face, or a SmolLM2 repository there."""
    if Path(name).expanduser().is_file():
        return Path(name).expanduser().resolve()
    if name.endswith(".gguf") and (name.count("/") < 2 or name.startswith(("/", ".", "~"))):
        raise BadInput(f"There is no model file {name}. Give a GGUF file's path, or gguf:OWNER/REPOSITORY/FILE.gguf.")
    target = cached_path(name)
    if target.exists():
        return target
    if offline:
        raise BadInput(
            f"{name} is not downloaded yet, and --offline forbids that. "
            "Run once without --offline, name another --model, or give a --plan with --model none."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            _download(name, target)
    return target


def _download(name: str, target: Path) -> None:
    from ai_scientist_nb.llm.builtin.convert import CHECKPOINT_FILES, convert

    work = target.with_suffix(".download")
    if name == BUILTIN and not work.exists() and shutil.disk_usage(target.parent).free < BYTES_TO_CONVERT:
        raise ScientistError(
            f"Setting up the built-in model needs 5 GB free in {target.parent}. Set SCIENTIST_CACHE to another folder."
        )
    print(f"Downloading {name} from huggingface.co. This happens once.", file=sys.stderr)
    if name.endswith(".gguf"):
        owner, repository, file = name.split("/", 2)
        finished = from_hub(f"{owner}/{repository}", file, work)
    else:
        for file in CHECKPOINT_FILES:
            from_hub(name, file, work)
        finished = work / "converted.gguf"
        convert(work, finished)
    finished.replace(target)
    shutil.rmtree(work)


def from_hub(repository: str, file: str, folder: Path) -> Path:
    """Download one file from the Hugging Face hub into a folder."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, local_dir=folder))
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        raise ScientistError(
            f"Could not download {file} of {repository} ({str(error).splitlines()[0] if str(error) else error!r}). "
            "Check the connection and run the same command again, or name another --model."
        ) from error
