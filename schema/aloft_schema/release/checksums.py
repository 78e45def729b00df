"""Verify each copy of a release once, and remember it in the user's cache, so that the release may be read-only.

A copy is recognised by the inode, size and times of its files. No program can set a file's ctime back, so any write
to a file makes the release a new copy, which is verified again.
"""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from aloft_core.errors import ReleaseError
from aloft_schema.release.home import cache_folder
from aloft_schema.release.manifest import Manifest, describe_files

_BYTES_WORTH_A_NOTICE = 500_000_000


def verify_once(folder: Path, manifest: Manifest) -> None:
    fingerprint = _fingerprint(folder, manifest)
    with suppress(OSError):
        if _record_path(manifest, fingerprint).read_bytes() == fingerprint:
            return
    if sum(file["bytes"] for file in manifest.files.values()) > _BYTES_WORTH_A_NOTICE:
        print(f"Verifying the checksums of {folder}. This is remembered in {cache_folder()}.", file=sys.stderr)
    if changed := changed_files(folder, manifest):
        raise ReleaseError(
            f"the release in {folder} is damaged: the checksum of {changed[0]} is wrong. Copy or build it again"
        )
    _remember(manifest, fingerprint)


def remember_as_verified(folder: Path, manifest: Manifest) -> None:
    """For the writer, which has just computed the checksums. The record survives a rename of the folder."""
    _remember(manifest, _fingerprint(folder, manifest))


def changed_files(folder: Path, manifest: Manifest) -> list[str]:
    found = describe_files(folder, manifest.files)
    return [name for name, listed in manifest.files.items() if found[name] != listed]


def _fingerprint(folder: Path, manifest: Manifest) -> bytes:
    lines = []
    for name, listed in manifest.files.items():
        file = os.stat(f"{folder}/{name}")
        lines.append(f"{listed['sha256']} {file.st_ino} {file.st_size} {file.st_mtime_ns} {file.st_ctime_ns}\n")
    return "".join(lines).encode()


def _record_path(manifest: Manifest, fingerprint: bytes) -> Path:
    return cache_folder() / "verified" / f"{manifest.assembly}-{zlib.crc32(fingerprint):08x}"


def _remember(manifest: Manifest, fingerprint: bytes) -> None:
    # A record that is missing or half written only means that the release is verified again.
    with suppress(OSError):
        record = _record_path(manifest, fingerprint)
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(fingerprint)
