"""The one writer of TSV and CSV."""

import csv
import io
import random

import pytest

from aloft_lookup.outputs.delimited import escaped, escaped_column, joined, tsv_line


@pytest.mark.parametrize("delimiter", ["\t", ","])
@pytest.mark.parametrize("text", ["=1+1", " =A1", "@SUM(A1)", "+1+1", "-2+3", "-cmd|' /C calc'!A0", "+A1"])
def test_a_formula_becomes_text(text, delimiter):
    assert joined([text, "a", text], delimiter).split(delimiter) == [f"'{text}", "a", f"'{text}"]


@pytest.mark.parametrize("text", ["-", "+", "-1", "+0.5", "-1e-08", "-5%", "-/A", "+/-", "--", "-AT", "a=b", "", "'=1"])
def test_data_is_unchanged(text):
    assert joined([text, text], ",") == f"{text},{text}"


def test_values_stay_on_one_line():
    assert tsv_line(["a\tb\n", "", None, False, [], ["a", "b"], 1.5]) == "a b \t.\t.\t0\t.\ta,b\t1.5"


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_a_csv_reader_gets_every_cell_back_and_no_formula(delimiter):
    rng = random.Random(0)
    for _ in range(5000):
        cells = ["".join(rng.choices('aaaa1 =+-@",\t\n\r', k=rng.randrange(4))) for _ in range(2)]
        line = joined(cells, delimiter)
        assert line == delimiter.join(escaped(text, delimiter) for text in cells)
        assert escaped_column(cells) == list(map(escaped, cells))
        (read,) = csv.reader(io.StringIO(line, newline=""), delimiter=delimiter)
        assert [text.removeprefix("'") for text in read] == cells
        assert not any(text.strip().startswith(("=", "@", "+a", "-a")) for text in read)
