import pandas as pd
import pytest

from neuroshoal.files import file_name, read_table, replacing, write_table

HOSTILE = [
    "=1+1",
    "@x",
    "-2+3",
    "'=a",
    "010",
    "NA",
    "-5",
    "../up",
    "a/b",
    "<b>",
    "{x}",
    ".",
    "é" * 200,
]


def test_text_survives_a_table_and_no_cell_is_a_formula(tmp_path):
    write_table(tmp_path / "t.tsv", pd.DataFrame({"id": HOSTILE, "=x": -1.5, "ok": True}))
    assert read_table(tmp_path / "t.tsv").to_dict("list") == {
        "id": HOSTILE,
        "=x": [-1.5] * len(HOSTILE),
        "ok": [True] * len(HOSTILE),
    }
    cells = (tmp_path / "t.tsv").read_text().split()
    assert {cell for cell in cells if cell[0] in "=+-@"} == {"-5", "-1.5"}


def test_file_names_are_distinct_and_stay_in_their_folder(tmp_path):
    names = [file_name(text) for text in [*HOSTILE, "a_b", "a b"]]
    assert len(set(names)) == len(names)
    for name in names:
        (tmp_path / name).touch()
    assert len(list(tmp_path.iterdir())) == len(names)
    assert file_name("sub-01") == "sub-01"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "result").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "result") as partial:
        partial.write_text("ha")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
