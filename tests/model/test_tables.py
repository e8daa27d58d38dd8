import io
import re

import numpy as np
import pytest

from derive.errors import InputError
from derive.model import tables
from derive.model.columns import table_of
from derive.model.tables import Upload, read_table

CLEAN = "size,price\n12.5,1250.75\n-3,980\n"


def read(text, encoding="utf-8", wanted=("size", "price")):
    return read_table(Upload("houses.csv", text.encode(encoding)), wanted)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", "   "), "utf-8"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("\n", ",\r\n"), "utf-8"),
        ("Sizé;PRICE (€)\n12,5;1.250,75\n-3;980\n", "cp1252"),
        ("Houses sold, by size and price\n\nsource,agent\n" + CLEAN, "utf-8"),
        ("size,price\n\n12.5,1250.75\n,\n-3,980\n\n", "utf-8"),
        ('"","size","price"\n"1",12.5,"$1,250.75"\n"2",−3,980\n', "utf-8"),
        ('size,price\n"12,5","1 250,75"\n(3),980\n', "utf-8"),
        ("sep=;\ntown;size;price\nA;12,5;1250,75\nB;-3;980\nTotal;9,5;2230,75\n", "utf-8"),
        ("```csv\n" + CLEAN + "```\n", "utf-8"),
        (CLEAN.replace("12.5", "１２．５"), "utf-8"),
        ("| size | price |\n|---|--:|\n| 12.5 | 1250.75 |\n| -3 | 980 |\n", "utf-8"),
        ('"size" "price"\n"1" 12.5 1250.75\n"2" -3 980\n', "utf-8"),
        (CLEAN + "Source: the land registry\n", "utf-8"),
    ],
)
@pytest.mark.parametrize("quick_bytes", [0, tables.QUICK_BYTES])
def test_a_file_as_people_save_it_gives_the_clean_values(text, encoding, quick_bytes, monkeypatch):
    monkeypatch.setattr(tables, "QUICK_BYTES", quick_bytes)
    table = read(text, encoding)
    assert table.numbers("size").tolist() == [12.5, -3]
    assert table.numbers("price").tolist() == [1250.75, 980]


@pytest.mark.parametrize("text", ["1.5\n\n-2\n3e1\n", "1.5, -2, 30", "1.5,-2,30\n", " 1.5 -2\t30"])
def test_a_bare_list_is_one_column(text):
    assert read(text).numbers("x").tolist() == [1.5, -2, 30]


def test_one_column_with_decimal_commas_is_not_split():
    assert read("size\n1,5\n2,25\n").numbers("size").tolist() == [1.5, 2.25]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns():
    openpyxl = pytest.importorskip("openpyxl")
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["About this file", "by the agent"])
    sheet = book.create_sheet("Sales")
    for row in (["Houses"], [], ["Size", "Price"], [1.234, 5], ["NA", 6], ["2,5", 7]):
        sheet.append(row)
    book.save(file)
    table = read_table(Upload("houses.xlsx", file.getvalue()), ["size", "price"])
    assert table.numbers("price").tolist() == [5, 6, 7]
    with pytest.raises(InputError, match='column "Size".*decimal mark'):
        table.numbers("size")
    sheet["XFD5000"].number_format, file = "0.00", io.BytesIO()
    book.save(file)
    assert len(read_table(Upload("houses.xlsx", file.getvalue()), ["size"])) == 3


def test_missing_values_are_counted_aloud():
    columns, _, note = read("size,price\n1,2\n#DIV/0!,3\n4,\n5,6\n").complete(["size", "price"])
    assert columns["price"].tolist() == [2, 6]
    assert note.startswith("2 of the 4 rows") and "line 3" in note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,price\n1,2\n\nten,3\n4,5\n", 'line 4, column "size": "ten" is not a number'),
        ("size,price\n1,2\n\ninf,3\n", "line 4"),
        ('size,price\n"1,234",2\n7,3\n', "could be 1234 or 1.234"),
        ("size;price\n1.234;2\n7;3\n", "could be 1.234 or 1234"),
        ("size,price\n1,2\n1,5,3\n2,2\n", "line 3: 3 cells stand under 2 names"),
        ("size,price\n10²,2\n3,4\n", "is not a number"),
        ("sise,price\n1,2\n", 'Did you mean "sise"?'),
        ("Size,SIZE\n1,2\n", "could be any of"),
        ("1,2\n3,4\n", "no row of column names"),
        ("1,5 2,5 3,5", "no rows"),
        ("size,price\n", "no rows"),
        ("", "no row of column names"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text).numbers("size")


@pytest.mark.parametrize(("separator", "half"), [(",", "0.5"), (";", "0,5")])
def test_a_long_file_still_names_its_faults(separator, half):
    rows = [["town", "size", "price"]] + [['"Bern"', half, "7"]] * 30_000

    def ending_with(*last):
        return read("\n".join(map(separator.join, [*rows, last])))

    columns, _, note = ending_with("Chur", "", "7").complete(["size"], ["town"])
    assert (columns["size"].sum(), set(columns["town"])) == (15_000, {"Bern"})
    assert "line 30002" in note
    with pytest.raises(InputError, match='line 30002, column "size": "1_0" is not a number'):
        ending_with("Chur", "1_0", "7").numbers("size")


def test_labels_that_look_the_same_are_one():
    towns = ["Bad Zürich", "Bad Zu\u0308rich", "Ｂａｄ Zürich", "Bad\u00a0Zürich", "Bad  Zürich"]
    assert set(table_of({"town": towns}).labels("town")) == {"Bad Zürich"}


def test_a_stray_word_does_not_make_categories():
    table = read("size,town\n1,Bern\nten,Chur\n3,7\n")
    assert not table.is_text("size")
    assert table.labels("town").tolist() == ["Bern", "Chur", "7"]


def test_a_file_past_the_limit_or_absent_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="holds more than"):
        read(CLEAN)


def test_integers_in_memory_become_floats():
    assert (table_of({"x": np.array([100000])}).numbers("X") ** 4).tolist() == [1e20]
