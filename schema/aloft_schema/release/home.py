"""Where releases are installed."""

import os
from pathlib import Path

from aloft_core.genes.genome import Assembly


def installed_folder(assembly: Assembly) -> Path:
    """Where `aloft-build release` puts this assembly's release, and where `aloft-lookup` looks for it."""
    if home := os.environ.get("ALOFT_HOME"):
        return Path(home) / assembly
    import platformdirs

    return platformdirs.user_data_path("aloft", appauthor=False) / assembly
