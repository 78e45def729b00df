"""Joining a release of one chromosome with the built-in data."""

import numpy as np
from releases import small_release

from aloft_core.genes.genome import Assembly
from aloft_core.knowledge.joining import joined
from aloft_schema.release.array_files import arrays_of
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.reader import Release


def test_a_chromosome_that_was_built_from_the_built_in_data_joins_with_the_rest_into_that_data():
    built_in = built_in_release(Assembly.GRCH38).annotation
    whole = joined(Release(small_release("GRCh38")).annotation, built_in, ["18"]).annotation
    found = dict(arrays_of(whole))
    compared = (
        "models.",
        "regions.start",
        "regions.end",
        "regions.known",
        "sequence.",
        "segdups.",
        "curation.",
        "population.",
        "facts.",
        "clinvar.key",
    )
    for name, expected in arrays_of(built_in):
        if name.startswith(compared):
            np.testing.assert_array_equal(found[name], expected, name)
    rows = np.arange(len(built_in.clinvar))
    assert whole.clinvar.significance_of(rows).tolist() == built_in.clinvar.significance_of(rows).tolist()
    assert whole.regions.names[whole.regions.name].tolist() == built_in.regions.names[built_in.regions.name].tolist()
