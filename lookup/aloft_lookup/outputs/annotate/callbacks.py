"""The callback for each batch: it fills the paper's tables and updates the progress bar."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from aloft_core.consequence.alleles import Alleles
from aloft_lookup.outputs.annotate.paper_tables import PaperTables
from aloft_lookup.resolve.annotator import Annotator
from aloft_schema.release import drafts

BatchCallback = Callable[[Alleles], None]
"""Is called with the loss-of-function alleles of each batch."""


def batch_callback(annotator: Annotator, table_paths: list[Path], files: ExitStack) -> BatchCallback:
    """Without paths there are no tables, and progress is shown only on a terminal."""
    table_files = [files.enter_context(drafts.opened(path)) for path in table_paths]
    tables, bar = PaperTables(annotator.lookup, table_files) if table_files else None, None
    if sys.stderr.isatty():
        from tqdm import tqdm

        bar = files.enter_context(tqdm(desc="Annotating", unit=" records", unit_scale=True, delay=1, leave=False))

    def on_batch(truncating: Alleles) -> None:
        if tables:
            tables.add(truncating)
        if bar is not None:
            bar.update(annotator.records - bar.n)

    return on_batch
