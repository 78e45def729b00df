"""Where releases are installed, and where downloads and the unpacked built-in data are kept."""

import os
from pathlib import Path

from aloft_core.genes.genome import Assembly


def installed_folder(assembly: Assembly) -> Path:
    """Where `aloft-build release` puts this assembly's release, and where `aloft-lookup` looks for it."""
    if home := os.environ.get("ALOFT_HOME"):
        return Path(home) / assembly
    import platformdirs

    return platformdirs.user_data_path("aloft", appauthor=False) / assembly


def cache_folder() -> Path:
    if cache := os.environ.get("ALOFT_CACHE"):
        return Path(cache).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("aloft")
