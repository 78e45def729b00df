"""Where releases are installed, and where downloads and the unpacked built-in data are kept.

A job on a cluster or in a container may have no home folder, or somebody else's. Looking up still works there.
"""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import Assembly


def installed_folder(assembly: Assembly) -> Path:
    """Where `aloft-build release` puts this assembly's release."""
    if home := os.environ.get("ALOFT_HOME"):
        return Path(home) / assembly
    import platformdirs

    try:
        return platformdirs.user_data_path("aloft", appauthor=False) / assembly
    except RuntimeError:
        raise ReleaseError("there is no home folder to keep releases in: set ALOFT_HOME to a folder") from None


def find_installed(assembly: Assembly) -> Path | None:
    """The folder of the installed release, if any. An unreadable home has none, unless ALOFT_HOME names it."""
    try:
        folder = installed_folder(assembly)
        folder.stat()
    except (ReleaseError, FileNotFoundError, NotADirectoryError):
        return None
    except PermissionError:
        if os.environ.get("ALOFT_HOME"):
            raise
        return None
    return folder


def other_chromosomes_folder(assembly: Assembly) -> Path:
    """Where `aloft-build update` keeps the built-in data, beside an installed release of only some chromosomes."""
    return installed_folder(assembly).with_suffix(".other-chromosomes")


def cache_folder() -> Path:
    if cache := os.environ.get("ALOFT_CACHE"):
        return Path(os.path.expanduser(cache))
    import platformdirs

    with suppress(RuntimeError):
        folder = platformdirs.user_cache_path("aloft")
        nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
        if os.access(folder, os.R_OK) or os.access(nearest, os.W_OK):
            return folder
    return temporary_cache()


def temporary_cache() -> Path:
    """For where the cache cannot be written: a temporary folder that no other user can write to."""
    import tempfile

    folder = Path(tempfile.gettempdir()) / f"aloft-{os.getuid()}"
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(errno.EACCES, "others can write to it: set ALOFT_CACHE to a folder", str(folder))
    return folder
