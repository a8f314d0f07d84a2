"""Model files from the Hugging Face hub, fetched once into the user's cache."""

import os
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import filelock
import platformdirs

from whostopped.core.errors import UsageError
from whostopped.core.terminal import tell


class Repo(NamedTuple):
    name: str
    revision: str


Fetch = Callable[[str], Path]
"""Gives the path of one file of a repository, to read and not to change."""


def cache_folder() -> Path:
    named = os.environ.get("WHOSTOPPED_CACHE")
    return Path(named).expanduser().absolute() if named else platformdirs.user_cache_path("whostopped")


def cached(name: str, repo: Repo, build: Callable[[Fetch, Path], None]) -> Path:
    """The cache's entry of this name. If there is none, `build` writes it, a file or a folder, at the path it is given.

    An entry appears by one rename, so it is whole or absent. What was downloaded to build it is then deleted.
    """
    entry = cache_folder() / name
    if entry.exists():
        return entry
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with _lock(entry):
            if not entry.exists():
                _build(entry, repo, build)
    except OSError as error:
        raise UsageError(
            f"Could not write to the cache at {entry.parent}: {error}. "
            "Free some space there, or set WHOSTOPPED_CACHE to another folder."
        ) from error
    return entry


def cached_file(repo: Repo, filename: str) -> Path:
    """One file of a repository, as it is. A branch is resolved once: the cache does not follow it."""

    def keep(fetch: Fetch, target: Path) -> None:
        source = fetch(filename).resolve()
        try:
            target.hardlink_to(source)
        except OSError:  # another file system
            shutil.copyfile(source, target)

    return cached(f"hub/{repo.name}/{repo.revision}/{filename}", repo, keep)


def _lock(entry: Path) -> filelock.AcquireReturnProxy:
    lock = filelock.FileLock(f"{entry}.lock")
    try:
        return lock.acquire(blocking=False)
    except filelock.Timeout:
        tell(f"Waiting for another process to finish fetching {entry.name}.")
        return lock.acquire()


def _build(entry: Path, repo: Repo, build: Callable[[Fetch, Path], None]) -> None:
    scratch = Path(f"{entry}.partial")
    downloads, output = scratch / "downloads", scratch / "output"
    # Whole downloads of an interrupted attempt are used again; its half-written files are not.
    for leftover in downloads.rglob("*.incomplete"):
        leftover.unlink()
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    build(cache(lambda filename: _fetch(repo, filename, downloads)), output / entry.name)
    (output / entry.name).replace(entry)
    shutil.rmtree(scratch, ignore_errors=True)


def _fetch(repo: Repo, filename: str, downloads: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    huggingface_hub.logging.set_verbosity_error()
    try:
        held = huggingface_hub.try_to_load_from_cache(repo.name, filename, revision=repo.revision)
        if isinstance(held, str):
            return Path(held)
        tell(f"Fetching {repo.name}/{filename} from the Hugging Face hub.")
        return Path(huggingface_hub.hf_hub_download(repo.name, filename, revision=repo.revision, local_dir=downloads))
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise UsageError(
            f"Could not fetch {repo.name}/{filename} from the Hugging Face hub: {cause}. "
            "Check the name and your connection, then run the command again."
        ) from error
