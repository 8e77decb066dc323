"""Files as people really save them: reading them, and writing them back filled."""

import csv
import json
import re
from datetime import UTC, date, datetime, time, timedelta
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import semdb
from semdb.tables.sources import write_filled

CLEAN = "id,site,height\n1,Zürich,1200.5\n2,Leeds,\n3,York,9.25\n"
TOWERS = [(1, "Zürich", 1200.5), (2, "Leeds", None), (3, "York", 9.25)]


@pytest.fixture
def save(tmp_path):
    def save(content, suffix=".csv"):
        path = tmp_path / f"towers{suffix}"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def read(path, table="towers", **options):
    result = semdb.connect(path, **options).sql(f"FROM {table}")
    return list(result.columns), result.fetchall()


def column_file(cells):
    return "id,x\n" + "".join(f'{at},"{cell}"\n' for at, cell in enumerate(cells))


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def fill(path, column, row, value, confidence=0.9, table="towers"):
    out = path.with_name(f"filled{path.suffix}")
    cells = pa.table({"row": [row], "value": [value], "confidence": [confidence]})
    write_filled(path, out, {table: {column: cells}})
    return out


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "european": "id;site;height\n1;Zürich;1.200,5\n2;Leeds;\n3;York;9,25\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Tower register,,\nExported:,2024-01-05,\n,,\n" + CLEAN,
    "units": CLEAN.replace("height\n", "height\n,,m\n"),
    "no units": CLEAN.replace("height\n", "height\n-,-,-\n"),
    "dashes among units": CLEAN.replace("height\n", "height\n-,[-],m\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "footers": CLEAN + "Total,,1209.75\n\nPrinted by the asset office\n",
    "short row": CLEAN.replace("Leeds,", "Leeds"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", ", ").replace("York", '"York"'),
    "repeated header": CLEAN.replace("\n2", "\nid,site,height\n2"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_csv_reads_and_fills_however_it_was_saved(save, saved):
    path = save(SAVED[saved])
    assert read(path) == (["id", "site", "height"], TOWERS)
    assert read(fill(path, "height", 1, 31.5), "filled") == (
        ["id", "site", "height", "height_confidence"],
        [(*TOWERS[0], None), (2, "Leeds", 31.5, 0.9), (*TOWERS[2], None)],
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3.0, -4.0]),
        (["1 200,5 €", "\u22123 €"], [1200.5, -3.0]),
        (["12%", "7.5 %"], [12.0, 7.5]),
        (["1,200", "12,34,567", "5-"], [1200, 1234567, -5]),
        (["5", "N/A", "-", "NA", " ", "#DIV/0!"], [5, None, None, None, None, None]),
        (["NA", "None", "N/A", "-", "poor "], ["NA", "None", None, None, "poor "]),
        (["TRUE", "false"], [True, False]),
        (["123456789012345678"], [123456789012345678]),
        (["25/03/21", "1/2/55"], [date(2021, 3, 25), date(1955, 2, 1)]),
        (
            ["3/25/2021", "01/02/2024", "2020-05-06"],
            [date(2021, 3, 25), date(2024, 1, 2), date(2020, 5, 6)],
        ),
        (["01.02.2024"], [date(2024, 2, 1)]),
        (["5-Jan-24", "March 7, 2020"], [date(2024, 1, 5), date(2020, 3, 7)]),
        (["3/25/2021 9:05 PM"], [datetime(2021, 3, 25, 21, 5)]),
        (["9:30", "17:45:10"], [time(9, 30), time(17, 45, 10)]),
    ],
)
def test_cells_are_understood(save, cells, values):
    assert [x for _, x in read(save(column_file(cells)))[1]] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "456"],
        ["12345678901234567890123", "1"],
        ["+442079460000"],
        ["12E3", "1"],
        ["NO", "yes"],
        ["Y", "N"],
        ["+", "-"],
        ["$5", "€5"],
        ["5%", "0.05"],
        ["1.2.10", "1.3.11"],
        ["2023-02-30"],
        ["30/02/2023"],
    ],
)
def test_cells_that_a_type_would_alter_stay_text(save, cells):
    assert [x for _, x in read(save(column_file(cells)))[1]] == cells


@pytest.mark.parametrize(("last", "value"), [("2.7", 2.7), ("00123", "00123")])
def test_a_type_that_changes_late(save, last, value):
    assert read(save(column_file([1] * 60_000 + [last])))[1][-1] == (60_000, value)


@pytest.mark.parametrize(
    ("text", "option", "first"),
    [
        ("id;x\n1;1.234\n", {"decimal": ","}, (1, 1234)),
        ("id;x\n1;1.234\n", {"decimal": "."}, (1, 1.234)),
        ("id,x\n1,01/02/24\n", {"day_first": True}, (1, date(2024, 2, 1))),
        ("id,x\n1,01/02/24\n", {"day_first": False}, (1, date(2024, 1, 2))),
        ("1,York\n2,Hull\n", {"header_row": 0}, (1, "York")),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(save, text, option, first):
    ((name, value),) = option.items()
    with pytest.raises(semdb.Error, match=f"{name}={value!r}"):
        read(save(text))
    assert read(save(text), **option)[1][0] == first


def test_other_columns_settle_an_ambiguous_one(save):
    path = save("a;b;c;d\n1.234;2,5;01/02/2024;25/02/2024\n")
    assert read(path)[1] == [(1234, 2.5, date(2024, 2, 1), date(2024, 2, 25))]


@pytest.mark.parametrize(
    ("encoding", "sites"),
    [
        ("cp1252", ["São Paulo", "Århus", "21°C"]),
        ("cp1251", ["Москва", "Новосибирск", "Казань"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Ηράκλειο"]),
        ("cp932", ["東京のタワー", "さいたま", "大阪"]),
        ("gb18030", ["北京市", "上海市", "广州的电力铁塔"]),
    ],
)
def test_a_code_page_is_recognised_named_and_written_back(save, caplog, encoding, sites):
    text = "id,site\n" + "".join(f"{at},{site}\n" for at, site in enumerate([*sites, ""]))
    path = save(text.encode(encoding))
    assert read(path)[1][:3] == list(enumerate(sites))
    assert f"Read as {encoding}" in caplog.text
    assert fill(path, "site", 3, sites[0]).read_text(encoding).endswith(f"3,{sites[0]},0.9\n")


def test_a_letter_far_into_a_file_settles_its_encoding(save):
    text = "id,site\n" + f"1,{'Leeds' * 200}\n" * 20_000 + "2,Zürich\n"
    assert read(save(text.encode("cp1252")))[1][-1] == (2, "Zürich")


def test_an_ascii_file_takes_any_letter_as_utf_8(save):
    assert fill(save("id,x\n1,a\n2,\n"), "x", 1, "Łódź").read_text("utf-8").endswith("Łódź,0.9\n")


def test_a_row_of_dashes_under_the_header_is_noted(save, caplog):
    assert read(save("id,x\n,-\n1,5\n2,6\n"))[1] == [(1, 5), (2, 6)]
    assert "Row 2 is not data" in caplog.text


def test_a_named_encoding(save):
    path = save("id,site\n1,Łódź\n".encode("cp1250"))
    assert read(path, encoding="cp1250")[1] == [(1, "Łódź")]
    with pytest.raises(semdb.Error, match="--encoding"):
        read(path, encoding="utf-8")


def test_odd_headers_and_long_rows_lose_nothing(save):
    assert read(save("id, Note ,note,,note_2\n1,a,b,c,d\n2,a,b,c,d,e\n3\n")) == (
        ["id", "Note", "note_3", "column4", "note_2", "column6"],
        [(1, "a", "b", "c", "d", None), (2, "a", "b", "c", "d", "e"), (3, *[None] * 5)],
    )


def test_sparse_rows_are_data(save):
    assert read(save("city,n\nLeeds,1\nHull,2\nNew York,\n"))[1][-1] == ("New York", None)
    assert read(save("id,note\n1,A1\n,see the log\n"))[1][-1] == (None, "see the log")
    assert read(save("n\n1\n\n2\n\n"))[1] == [(1,), (None,), (2,)]


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_an_unclosed_quote_does_not_swallow_rows(save, end):
    with pytest.raises(semdb.Error, match="line 3"):
        read(save('id,note\n1,"closed"\n2,"open\n3,fine\n'.replace("\n", end)))


@pytest.mark.parametrize(
    "text",
    [
        '[{"id": 1, "at": {"x": 2}, "h": "N/A"}, {"h": 1.234, "id": "2"}]',
        '{"id": 1, "at": {"x": 2}, "h": null}\r\n\r\n{"id": 2, "h": 1.234}',
        '{"count": 2, "data": [{"id": 1, "at": {"x": 2}}, {"id": 2, "h": 1.234}]}',
    ],
)
def test_json(save, text):
    db = semdb.connect(save(text.encode("utf-16"), ".json"))
    query = 'SELECT id, "at".x::INT, h FROM towers'
    assert db.sql(query).fetchall() == [(1, 2, None), (2, None, 1.234)]


def test_a_workbook_of_several_untidy_sheets(save):
    book = workbook(
        ["Tower register"],
        ["id", "Height", None, "built", "zone"],
        [None, "min", "max"],
        [1, 1.234, "2,5", datetime(2020, 1, 5), "N"],
        ["A2", "#N/A", 3.125, "25/03/2021"],
    )
    for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:D3", "E2:E3", "E4:E5"):
        book.active.merge_cells(cells)
    book.create_sheet("Empty")
    sites = book.create_sheet("Sites")
    sites["B3"], sites["B4"] = "code", "007"
    path = save(book, ".xlsx")
    assert read(path) == (
        ["id", "Height min", "Height max", "built", "zone"],
        [("1", 1.234, 2.5, date(2020, 1, 5), "N"), ("A2", None, 3.125, date(2021, 3, 25), "N")],
    )
    assert read(path, "Sites") == (["code"], [("007",)])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_filled_csv_differs_only_in_its_gaps(save, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    before = 'Türme\r\n"id";"note";"cost"\r\n01;"a;\r\nb";1.200,50 €\r\n\r\n02; c\r\nSource: us'
    after = (
        'Türme\r\n"id";"note";"cost";"cost_confidence"\r\n01;"a;\r\nb";1.200,50 €;\r\n\r\n'
        "02; c;3.400,00 €;0,999\r\nSource: us"
    )
    out = fill(save((mark + before).encode(encoding)), "cost", 1, 3400.0, 0.99999)
    assert out.read_bytes() == (mark + after).encode(encoding)


@pytest.mark.parametrize(
    ("recorded", "value", "written"),
    [
        (["$1,200.00", "($3.50)"], -1234.5, "($1,234.50)"),
        (["1.5", "2", "3.25"], 7.0, "7"),
        (["1.5", "2.25"], 7.12345, "7.12"),
        (["12%"], 7, "7%"),
        (["25/3/21", "1/12/21"], date(2020, 1, 5), "5/1/20"),
        (["25/03/21"], date(1940, 1, 5), "05/01/1940"),
        (["Jan 15, 2024"], date(2020, 3, 25), "Mar 25, 2020"),
        (["3/25/2021 9:05 PM"], datetime(2020, 1, 5, 8, 0), "1/05/2020 8:00 AM"),
        (
            ["2024-01-05T10:00:00+02:00"],
            datetime(2020, 1, 5, tzinfo=UTC),
            "2020-01-05T02:00:00+02:00",
        ),
        (["2024-01-05 10:00:00.123456"], datetime(2020, 1, 5), "2020-01-05 00:00:00.000000"),
        (["TRUE"], False, "FALSE"),
        (["a"], 'say "b", c', 'say "b", c'),
    ],
)
def test_a_value_is_written_as_its_column_is(save, recorded, value, written):
    out = fill(save(column_file([*recorded, ""])), "x", len(recorded), value)
    assert list(csv.reader(out.read_text().splitlines()))[-1][1:] == [written, "0.9"]


def test_an_existing_confidence_column_is_updated(save):
    out = fill(save("x,X_Confidence,id\na,0.85,1\n,,2\n"), "x", 1, "b")
    assert out.read_text() == "x,X_Confidence,id\na,0.85,1\nb,0.9,2\n"


def test_an_empty_line_of_a_lone_column_is_filled(save):
    assert fill(save("x\n\na\n"), "x", 0, "b").read_text() == "x,x_confidence\nb,0.9\na,\n"


def test_recorded_cells_are_never_overwritten(save):
    with pytest.raises(semdb.Error, match="have changed"):
        fill(save(CLEAN), "height", 0, 1.0)
    with pytest.raises(semdb.Error, match="other than confidences"):
        fill(save("x,x_confidence\na,high\n,low\n"), "x", 1, "b")


def test_filled_json_keeps_its_layout(save):
    before = (
        '{"v": 1.0, "rows": [\n  {"id": 1, "h": 1.50},\n  {\n    "id": 2,\n    "h": null\n  }\n]}'
    )
    out = fill(save(before, ".json"), "h", 1, 2.5)
    assert out.read_text() == before.replace("null", '2.5,\n    "h_confidence": 0.9')
    out = fill(save('{"d":"25/03/2021"}\n{}\n', ".jsonl"), "d", 1, date(2020, 1, 5))
    assert json.loads(out.read_text().splitlines()[1]) == {"d": "05/01/2020", "d_confidence": 0.9}


def test_filled_parquet_keeps_its_schema(tmp_path):
    table = pa.table({"zone": pa.array(["N", None]).dictionary_encode()}, metadata={"by": "us"})
    pq.write_table(table, tmp_path / "towers.parquet")
    filled = pq.read_table(fill(tmp_path / "towers.parquet", "zone", 1, "S"))
    assert filled.to_pydict() == {"zone": ["N", "S"], "zone_confidence": [None, 0.9]}
    assert filled.schema.remove(1).equals(table.schema, check_metadata=True)


def test_a_filled_workbook_keeps_the_rest_and_marks_its_cells(save):
    book = workbook(["id", "built", "note"], [1, date(2020, 1, 5), "ok"], [2])
    book.active["C1"].font = Font(bold=True)
    book.active["B2"].number_format = "dd/mm/yyyy"
    book.create_sheet("Other").append(["twice", "=Sheet!A2*2"])
    path = save(book, ".xlsx")
    fill(path, "built", 1, date(2021, 3, 25)).replace(path)
    filled = openpyxl.load_workbook(fill(path, "note", 1, "=1+1 <b>"))
    sheet = filled.active
    assert list(sheet.values) == [
        ("id", "built", "note", "built_confidence", "note_confidence"),
        (1, datetime(2020, 1, 5), "ok", None, None),
        (2, datetime(2021, 3, 25), "=1+1 <b>", 0.9, 0.9),
    ]
    assert sheet["C3"].data_type == "s"
    assert sheet["B3"].number_format == "dd/mm/yyyy"
    assert [cell.fill.fill_type for cell in sheet[3]] == [None, "solid", "solid", None, None]
    assert sheet["C1"].font.bold and sheet["D1"].font.bold
    assert filled["Other"]["B1"].value == "=Sheet!A2*2"


def test_a_formula_that_gives_empty_text_is_a_gap(save):
    path = save(workbook(["id", "x"], [1, "first"], [2, "second"]), ".xlsx")
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    formulas = {
        "B2": '<f t="shared" si="0" ref="B2:B3">IF(A2&gt;1,"big","")</f><v></v>',
        "B3": '<f t="shared" si="0"/><v>big</v>',
    }
    part = "xl/worksheets/sheet1.xml"
    for cell, formula in formulas.items():
        parts[part] = re.sub(
            f'<c r="{cell}".*?</c>', f'<c r="{cell}" t="str">{formula}</c>', parts[part]
        )
    with ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    assert read(path)[1] == [(1, None), (2, "big")]
    out = fill(path, "x", 0, "small")
    assert read(out, "filled")[1] == [(1, "small", 0.9), (2, "big", None)]
    assert openpyxl.load_workbook(out).active["B3"].value == '=IF(A3>1,"big","")'


def test_a_formula_never_calculated_is_not_overwritten(save):
    path = save(workbook(["id", "x"], [1, 5], [2, "=A3*5"]), ".xlsx")
    with pytest.raises(semdb.Error, match="B3 has never been calculated"):
        fill(path, "x", 1, 7)


def test_nothing_is_overwritten_unasked(save, tmp_path):
    path, other, alias = save(CLEAN), tmp_path / "other.csv", tmp_path / "alias.csv"
    other.write_text("mine")
    alias.symlink_to(path)
    with pytest.raises(semdb.Error, match="is the input"):
        write_filled(path, alias, {}, overwrite=True)
    with pytest.raises(semdb.Error, match="--overwrite"):
        write_filled(path, other, {})
    with pytest.raises(semdb.Error, match=r"should end in \.csv"):
        write_filled(path, tmp_path / "other.xlsx", {})
    assert other.read_text() == "mine"
    write_filled(path, other, {}, overwrite=True)
    assert other.read_bytes() == path.read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("text", ["id,x\n-,-\n1,5\n", "id,x\n\n,-\n1,5\n"])
def test_dashes_are_noted_in_a_short_table_and_after_an_empty_row(save, caplog, text):
    assert read(save(text))[1] == [(1, 5)]
    assert "is not data" in caplog.text


@pytest.mark.parametrize(("encoding", "site"), [("cp1250", "Kraków Łódź"), ("cp1254", "Muğla")])
def test_a_code_page_that_is_mistaken_shows_its_letters(save, caplog, encoding, site):
    ((_, misread),) = read(save(f"id,site\n1,{site}\n".encode(encoding)))[1]
    assert misread != site
    assert repr(misread.split()[0]) in caplog.text and "--encoding" in caplog.text


def test_what_stands_for_a_gap_can_be_named(save, caplog):
    path = save("id,sex,mass\n1,NA,-999\n2,male,NA\n3,male,40\n")
    assert read(path)[1] == [(1, "NA", -999), (2, "male", None), (3, "male", 40)]
    assert "'NA' is kept as a value in sex" in caplog.text
    db = semdb.connect(path, missing=["NA", -999])
    assert db.sql("FROM towers").fetchall() == [(1, None, None), (2, "male", None), (3, "male", 40)]
    assert "N/A" not in str(db.backfill("towers", "*", dry_run=True))


def test_what_programs_write_for_an_empty_cell_is_a_plain_gap(save):
    db = semdb.connect(save(column_file([5, "NULL", "NaN", "\\N", "N/A"])))
    why = db.backfill("towers", "x", dry_run=True).why["x"]
    assert [count for reason, count in why.items() if "may not apply" in reason] == [1]


def test_cells_that_are_only_formatted_do_not_make_a_sheet_too_large(save):
    book = workbook(["id", "x"], [1, 0], [0, None])
    book.active["CA1048576"].font = Font(bold=True)
    assert read(save(book, ".xlsx"))[1] == [(1, 0), (0, None)]


def test_codes_that_look_like_numbers_can_be_kept_as_written(save, caplog):
    path = save(column_file(["1.1", "1.10"]))
    assert read(path)[1] == [(0, 1.1), (1, 1.1)]
    assert "--text 'x'" in caplog.text
    assert read(path, text="X")[1] == [(0, "1.1"), (1, "1.10")]
    with pytest.raises(semdb.Error, match="keep as text called 'y'"):
        read(path, text=["x", "y"])


def test_totals_among_the_rows_are_kept_and_noted(save, caplog):
    assert len(read(save("zone,n\nN,1\nSubtotal,1\nS,2\nSubtotal,2\nW,3\n"))[1]) == 5
    assert "Row 3, like 1 more, may be a total" in caplog.text


def test_a_doubt_about_a_sheet_of_notes_keeps_no_other_out(save, caplog):
    book = workbook(["id"], *([at] for at in range(9)))
    notes = book.create_sheet("Notes")
    for row in (["checked"], ["01/02/2024"]):
        notes.append(row)
    assert read(save(book, ".xlsx"), "Notes")[1] == [("01/02/2024",)]
    assert "--day-first" in caplog.text


@pytest.mark.parametrize(("stored", "shown"), [(timedelta(hours=27), "27:00:00"), (2, "2")])
def test_a_typed_cell_that_was_read_as_text_is_filled_in_its_type(save, stored, shown):
    path = save(workbook(["id", "x"], [1, "many"], [2, stored], [3]), ".xlsx")
    assert read(path)[1][1] == (2, shown)
    assert openpyxl.load_workbook(fill(path, "x", 2, shown)).active["B4"].value == stored


def test_a_number_among_words_stays_one_in_json(save):
    out = fill(save('[{"x": "many"}, {"x": 2}, {"x": null}]', ".json"), "x", 2, "2")
    assert json.loads(out.read_text())[2]["x"] == 2


def test_a_new_column_takes_the_decimal_mark_of_its_file(save):
    out = fill(save("site;x\nParis;1,5\n"), "latitude", 0, 48.85)
    assert out.read_text().splitlines()[1] == "Paris;1,5;48,85;0,9"


def test_sorting_a_filled_sheet_takes_the_confidence_along(save):
    book = workbook(["Towers"], [], ["id", "<x>", "y"], [1, "a", 1], [2, None, 2])
    book.active.auto_filter.ref = "A3:C5"
    book.active.add_table(Table(displayName="Towers", ref="A3:C5"))
    sheet = openpyxl.load_workbook(fill(save(book, ".xlsx"), "<x>", 1, "a")).active
    table = sheet.tables["Towers"]
    assert sheet.auto_filter.ref == table.ref == table.autoFilter.ref == "A3:D5"
    assert table.column_names == ["id", "<x>", "y", "<x>_confidence"]


def test_a_unit_that_every_cell_has_is_noted_and_written_back(save, caplog):
    path = save(column_file(["1,5 m²", "20 m²", ""]))
    assert read(path, decimal=",")[1] == [(0, 1.5), (1, 20), (2, None)]
    assert "in m²" in caplog.text
    assert '"7.5 kg"' in fill(save(column_file(["1.5 kg", "20 kg", ""])), "x", 2, 7.5).read_text()
    for cells in (["5 m", "5 mm"], ["5 kg", "5"], ["100m", "200m"]):
        assert [x for _, x in read(save(column_file(cells)))[1]] == cells
