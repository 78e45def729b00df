"""Releases of one chromosome, with their table of stops. They are built from the built-in data, once for all tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from filelock import FileLock

from aloft_core.arrays import expand
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.layout import DATABASE

CHROMOSOME = {"GRCh37": "21", "GRCh38": "18"}
"""One of which the built-in data has the real sequence."""


def chromosome_letters(assembly, contig):
    """The built-in bases of a chromosome, with N between them."""
    sequence, origin = built_in_release(Assembly(assembly)).annotation.sequence, ORIGIN[contig]
    letters = np.full(Assembly(assembly).lengths[contig], ord("N"), np.uint8)
    spans = slice(*sequence.spans.start.searchsorted([origin, origin + len(letters)]))
    _, locus = expand(sequence.spans.start[spans], sequence.spans.end[spans])
    letters[locus - origin] = np.frombuffer(b"ACGT", np.uint8)[sequence.codes(locus)]
    return letters.tobytes()


def small_release(assembly):
    """The folder of GRCh37's chromosome 21, or of GRCh38's 18."""
    folder = kept_folder("small") / assembly
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            fasta, contig = folder.with_suffix(".fa"), CHROMOSOME[assembly]
            fasta.write_bytes(b">%b\n%b\n" % (contig.encode(), chromosome_letters(assembly, contig)))
            command = [Path(sys.executable).with_name("aloft-build"), "release", assembly, "--offline"]
            subprocess.run([*command, "--fasta", fasta, "--out", folder], check=True, capture_output=True)
            fasta.unlink()
    return folder


def small_releases():
    """The folder that holds both."""
    for assembly in CHROMOSOME:
        small_release(assembly)
    return kept_folder("small")


def narrowed_built_in(assembly, contigs, folder):
    """The built-in data, still without its table of stops, but covering so little that the table is soon made."""
    release = built_in_release(Assembly(assembly))
    for name in release.manifest.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # The site finds a release's folder by where its database really is.
        (shutil.copyfile if name == DATABASE else os.symlink)(release.folder / name, folder / name)
    release.manifest._replace(contigs={name: release.manifest.contigs[name] for name in contigs}).write(folder)
    return folder


def stop_at(release, chrom, pos, alt):
    """The first row that a release has for a stop-gain substitution."""
    return next(row for row in release.stops_between(chrom, pos, pos) if row.alt == alt)


def kept_folder(name):
    """A place for releases, which changes with the built-in data and the model."""
    return Path(os.environ["ALOFT_TEST_HOME"]) / f"{name}-{built_in_release(Assembly.GRCH38).folder.name[-8:]}"
