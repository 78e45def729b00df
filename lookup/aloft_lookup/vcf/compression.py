"""What reading a cut-off or damaged compressed file raises. Each decompressor has errors of its own."""

import zlib
from typing import Any

from isal import igzip, isal_zlib

GZIP_DAMAGE: tuple[Any, ...] = (EOFError, zlib.error, isal_zlib.error, igzip.BadGzipFile)
