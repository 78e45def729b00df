"""The table of sexes, as people save it."""

import pytest

from aloft_core.errors import InputError
from aloft_lookup.report.people import read_sexes


@pytest.mark.parametrize(
    "text",
    [
        "sample\tsex\nAb 1\tmale\n007\tfemale\n",
        "\ufeffSex of each sample;;\r\n\r\nGender;Age;Sample ID\r\nM;4,5;Ab 1\r\n;;\r\n f ;7;007\r\nM;1;absent\r\n",
        'Sample, sex\n"Sample_Name","Sex (1=male)"\n"AB 1",1.0\n"007",2.0\n',
        "Ab 1,XY\n007,XX",
        "#FID\tIID\tSEX\n007\tAb 1\t1\n007\t007\t2\n",
        "F1\tAb 1\t0\t007\t1\t2\nF1\t007\t0\t0\t2\t1\n",
        "id|sample|gender|sex\n1|Ab 1|f|m\n2|007|m|f\n",
    ],
)
def test_a_table_of_sexes_as_people_save_it(tmp_path, text):
    (path := tmp_path / "sexes").write_text(text, encoding="utf-8", newline="")
    assert read_sexes(path, ["Ab 1", "007", "unlisted"])[0] == {"Ab 1": "male", "007": "female"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sample,sex\nA,0\nB,1\n", "0 and 1"),
        ("sample,sex\nA,mael\n", "line 2: the sex 'mael'"),
        ("sample,sex\nA,m\nA,f\n", "line 3: A is female here"),
        ("sample,affected\nA,1\nB,2\n", "one named sex"),
        ("Z,m\n", "none of the file's samples"),
        ("sample,age,height\nA,1,2\n", "one named sex"),
        ("", "one named sex"),
    ],
)
def test_an_unclear_table_of_sexes_is_refused(tmp_path, text, words):
    (path := tmp_path / "sexes").write_text(text)
    with pytest.raises(InputError, match=words):
        read_sexes(path, ["A", "B"])
