import base64
import json

import pytest
from reading import block_with, blocks, read, read_file

from docmill.errors import FileError
from docmill.readers import CsvReader, JsonReader, NotebookReader

TABLE = "| Name | Bin | Price |\n| --- | --- | --- |\n| Fig, dried | 007 | 1,5 |\n| None | 2 | 3,0 |"


@pytest.mark.parametrize(
    "saved",
    [
        'Name,Bin,Price\n"Fig, dried",007,"1,5"\nNone,2,"3,0"\n',
        '"Name","Bin","Price"\r\n"Fig, dried","007","1,5"\r\n"None","2","3,0"',
        'Name, Bin, Price\n"Fig, dried" , 007, "1,5"\nNone, 2, "3,0"',
        "\ufeffName;Bin;Price\rFig, dried;007;1,5\rNone;2;3,0",
        "Name\tBin\tPrice\nFig, dried\t007\t1,5\nNone\t2\t3,0".encode("utf-16"),
        'sep=|\nName|Bin|Price\nFig, dried|="007"|1,5\nNone|2|3,0',
        ";;;;\n;Name;Bin;Price;\n\n;Fig, dried;007;1,5;\n;;;;\n;None;2;3,0;\n\n",
        "```csv\nName;Bin;Price\nFig, dried;007;1,5\nNone;2;3,0\n```\n",
    ],
)
def test_a_csv_as_people_save_it_reads_as_the_clean_one(saved):
    assert read("a.csv", saved).text == TABLE


def test_lines_above_the_header_are_no_part_of_the_table():
    parsed = read("a.csv", "Stock;;\nShop:;Leeds\n\nName;Bin;Price\nFig, dried;007;1,5\nNone;2;3,0")

    assert blocks(parsed) == [("paragraph", "Stock"), ("paragraph", "Shop: Leeds"), ("table", TABLE)]


@pytest.mark.parametrize(
    ("saved", "header"),
    [
        (
            "品名,一月,,二月,\n,收入,支出,收入,支出\n茶,1,2,3,4",
            "| 品名 | 一月 收入 | 一月 支出 | 二月 收入 | 二月 支出 |",
        ),
        (",count\nfig,2", "|  | count |"),
        ("name\nfig, dried\nplum\npear\nlime", "name"),
    ],
)
def test_the_header_is_found(saved, header):
    assert header in read("a.csv", saved).text.split("\n")[0]


def test_a_stray_quote_swallows_no_rows():
    text = read("a.csv", 'item,size\n"Best" tea,1\n"open,2\nplum,3').text

    assert text.split("\n")[2:] == ['| "Best" tea | 1 |', '| "open | 2 |', "| plum | 3 |"]


def test_a_delimiter_can_be_given():
    assert read("a.csv", "a:b,c", CsvReader(delimiter=":")).text.startswith("| a | b,c |")


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("0", "0"),
        ("[]", ""),
        ('{"n": 0, "ok": false, "v": 1.10, "x": null}', "n: 0\nok: false\nv: 1.10\nx: null"),
        ('{"a": {"b": ["\\u6e29", {"c": 1, "d": 2}]}}', "a:\n  b:\n    - 温\n    - c: 1\n      d: 2"),
        ('{"a": 1, "a": 2}', "a:\n  - 1\n  - 2"),
        ('{"url": "http://a/*b*/,]", // why\n}', "url: http://a/*b*/,]"),
        ('{"a": 1}\n\n{"a": 2}', "a: 1\n\na: 2"),
    ],
)
def test_every_shape_of_json_is_read(saved, text):
    assert read("a.json", saved).text == text


def test_a_bad_line_costs_only_itself():
    parsed = read("a.jsonl", '{"a": "x\u2028y"}\n\n{"a": \n{"a": 3}')

    assert [block.place for block in parsed.blocks] == ["line 1", "line 4"]
    assert len(parsed.problems) == 1
    assert "line 3" in parsed.problems[0]


def test_each_item_is_a_document_with_the_chosen_keys():
    reader = JsonReader(pointer="/a~1b", text_keys=["name", "n"], metadata_keys=["price", "tag"])
    parsed = read("a.json", '{"a/b": [{"name": "Fig", "n": 0, "price": 1.5}, {"name": "Plum", "price": NaN}]}', reader)

    assert [document.text for document in parsed.documents] == ["name: Fig\nn: 0", "name: Plum"]
    assert [section.metadata for section in parsed.sections] == [{"price": 1.5}, {"price": None}]


@pytest.mark.parametrize(
    ("saved", "options", "message"),
    [
        ('{\n"a": }', {}, "line 2, column 6"),
        ('{"a": []}', {"pointer": "/b"}, "pointer /b names nothing"),
        ('{"a": []}', {"pointer": "/a/-"}, "names nothing"),
        ('{"a": 1}', {"text_keys": ["b"]}, "None of the text_keys"),
    ],
)
def test_json_that_cannot_be_read_says_why(saved, options, message):
    with pytest.raises(FileError, match=message):
        read("a.json", saved, JsonReader(**options))


def test_json_meets_the_expectations_of_spring_ai(shared):
    sessions = read_file(shared / "spring-ai/events.json", JsonReader(pointer="/0/sessions")).documents
    [store] = read_file(shared / "spring-ai/person.json", JsonReader(pointer="/store")).documents

    assert ["Session" in document.text for document in sessions] == [True] * 3
    assert "name: Bike Shop" in store.text


def test_the_keys_above_a_long_branch_become_its_headings():
    photo = base64.b64encode(bytes(range(256)) * 20).decode()
    parsed = read("a.json", json.dumps({"shop": {"story": "word " * 400, "city": "Leeds"}, "photo": photo}))

    assert block_with(parsed, "Leeds").headings == ("shop",)
    assert block_with(parsed, "characters of base64").headings == ()


def test_xml_keeps_its_data_and_its_running_text():
    xml = '<?xml version="1.0" encoding="GBK"?><店 id="7"><名>温室管理须知</名><p>A <b>b</b>old&nbsp;R&D &x;</p></店>'

    assert read("a.xml", xml.encode("gbk")).text == "店:\n  id: 7\n  名: 温室管理须知\n  - A bold\xa0R&D &x;"


def test_xml_never_loads_a_file_that_it_names(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    entities = f'<!ENTITY own "kept"><!ENTITY far SYSTEM "{(tmp_path / "private.txt").as_uri()}">'

    assert read("a.xml", f"<!DOCTYPE a [{entities}]><a>&own; &far;</a>").text == "a: kept &far;"


def test_a_comment_in_excels_xml_does_not_run_into_the_value():
    row = "<Row><Cell><Data>5</Data><Comment><Data>2 are broken</Data></Comment></Cell></Row>"
    book = f'<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet>{row}</Worksheet></Workbook>'

    assert "| 5 (2 are broken) |" in read("a.xml", book).text


def test_broken_xml_says_where():
    with pytest.raises(FileError, match=r"Not valid XML.*line 2"):
        read("a.xml", "<a>\n</b>")


def test_a_workbook_exported_as_xml_is_a_table():
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    rows = '<Row><Cell>a</Cell><Cell>b</Cell><Cell>c</Cell></Row><Row><Cell>1</Cell><Cell s:Index="3">3</Cell></Row>'
    sheet = f'<Worksheet s:Name="S">{rows}</Worksheet>'
    xml = f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:s="{space}">{sheet}</Workbook>'

    assert block_with(read("a.xls", xml), "| 1 |  | 3 |").place == "sheet S"


def test_a_notebook_gives_its_prose_code_and_printed_text():
    outputs = [{"text": ["10%\r100%\n"]}, {"data": {"image/png": "AAAA", "text/plain": ["<Figure size 6x4>"]}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Plan"]},
        {"cell_type": "code", "source": "# go", "outputs": outputs},
    ]
    notebook = json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}})
    parsed = read("a.ipynb", notebook)

    assert parsed.text == "# Plan\n\n```python\n# go\n```\n\n```\n100%\n```"
    assert (parsed.blocks[-1].headings, parsed.blocks[-1].place) == (("Plan",), "cell 2")
    assert "100%" not in read("a.ipynb", notebook, NotebookReader(outputs=False)).text
