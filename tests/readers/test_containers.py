import base64
from email.message import EmailMessage

import pytest
from reading import SAMPLES, block_with, read, read_file, zipped

from docmill.errors import FileError
from docmill.readers import JsonReader, MailReader


def mail(subject="Order", text="See the list.", **attachments):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Ann Lee <ann@example.org>"
    message["Date"] = "Fri, 14 Mar 2031 09:00:00 +0800"
    message.set_content(text)
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name.replace("_", "."))
    return message


def test_each_member_is_a_document_at_its_own_place():
    inner = zipped({"book.xlsx": (SAMPLES / "xlsx_formats_formulas.xlsx").read_bytes()})
    parsed = read("a.zip", zipped({"docs/": "", "docs/a.md": "# Leave\n\n25 days", "b.txt": "Trains", "in.zip": inner}))

    assert block_with(parsed, "25 days").headings == ("docs/a.md", "Leave")
    assert block_with(parsed, "Trains").headings == ("b.txt",)
    assert block_with(parsed, "Linen").place == "in.zip, book.xlsx, sheet Orders"
    assert [document.metadata["member"] for document in parsed.documents] == ["docs/a.md", "b.txt", "in.zip"]


def test_a_member_is_read_with_the_options_that_its_name_selects():
    parsed = read(
        "a.zip", zipped({"a.json": '[{"n": 1, "m": 2}, {"n": 3}]'}), JsonReader(match=["*.json"], text_keys=["n"])
    )

    assert [document.text for document in parsed.documents] == ["# a.json\n\nn: 1", "n: 3"]


def test_a_member_that_cannot_be_read_is_named_and_the_rest_go_on():
    clutter = {"__MACOSX/._a.txt": "x", ".git/config": "x", "app/.env": "KEY=1", "~$a.docx": "x"}
    parsed = read("a.zip", zipped({"bad.json": "{", "film.mp4": bytes(99), "a.txt": "Fine", **clutter}))

    assert parsed.text == "# a.txt\n\nFine"
    assert [problem.split(":")[0] for problem in parsed.problems] == ["bad.json", "film.mp4"]


def test_an_archive_with_no_document_is_skipped_but_an_encrypted_one_fails():
    with pytest.raises(FileError, match=r"film\.mp4") as no_document:
        read("a.zip", zipped({"film.mp4": bytes(99)}))
    locked = bytearray(zipped({"a.txt": "text"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(FileError, match="encrypted") as encrypted:
        read("a.zip", bytes(locked))

    assert (no_document.value.skipped, encrypted.value.skipped) == (True, False)


@pytest.mark.parametrize("charset", ["gbk", "utf-8"])
def test_member_names_in_an_unmarked_charset_are_decoded(charset):
    name = "会议记录/年度报告.txt".encode(charset)
    data = zipped({"x" * len(name): "Text"}).replace(b"x" * len(name), name)

    assert read("a.zip", data).blocks[0].place == "会议记录/年度报告.txt"


def test_the_unpacked_size_counts_over_all_levels():
    half = zipped({"a.txt": "word " * 120_000})

    with pytest.raises(FileError, match=r"limits\.unpacked_mb"):
        read("a.zip", zipped({"a.txt": bytes(2**21)}), unpacked_mb=1)
    [problem] = read("a.zip", zipped({"1.zip": half, "2.zip": half}), unpacked_mb=1).problems
    assert problem.startswith("2.zip: It unpacks to more than 1 MB")


def test_nesting_stops_at_the_limit():
    data = zipped({"top.txt": "Top", "in.zip": zipped({"deep.txt": "Deep"})})

    assert "Deep" in read("a.zip", data, nesting=2).text
    assert "limits.nesting" in read("a.zip", data, nesting=1).problems[0]


def test_a_mail_gives_its_headers_text_and_attachments():
    data = mail(list_csv=b"item,count\nfig,2", bad_json=b"{").as_bytes()
    parsed = read("a.eml", data)

    assert parsed.documents[0].text.startswith("# Order\n\nFrom: Ann Lee <ann@example.org>\n")
    assert parsed.metadata["created"] == "2031-03-14T09:00:00+08:00"
    assert (parsed.blocks[-1].place, parsed.blocks[-1].headings) == ("list.csv", ("Order", "list.csv"))
    assert parsed.problems[0].startswith("bad.json: Not valid JSON")
    assert "fig" not in read("a.eml", data, MailReader(attachments=False)).text


def test_a_forwarded_mail_is_read_with_its_attachments():
    outer = mail("Fwd")
    outer.add_attachment(mail("Old", note_txt=b"Inner words"))

    assert block_with(read("a.eml", outer.as_bytes()), "Inner words").headings == ("Fwd", "Old", "note.txt")


@pytest.mark.parametrize(
    ("plain", "expected"),
    [("Open in a browser", "rich"), ("The plain text says just as much as the other one", "plain")],
)
def test_one_alternative_is_read_and_never_a_stub(plain, expected):
    message = mail(text=plain)
    message.add_alternative("<p>The rich text says all that there is to say here</p>", subtype="html")
    text = read("a.eml", message.as_bytes()).text

    assert [word for word in ("plain", "rich") if word in text] == [expected]


@pytest.mark.parametrize("label", [b"; charset=gb2312", b"; charset=x-unknown", b"; charset=utf-8", b""])
def test_chinese_mail_is_read_whatever_its_label_says(label):
    words = "朱镕基出席会议，请各部门按时提交年度报告。"
    raw = words.encode("gbk")
    headers = b"Subject: =?gb2312?B?%s?=\nFrom: %s\nContent-Type: text/plain%s" % (base64.b64encode(raw), raw, label)

    assert read("a.eml", headers + b"\n\n" + raw).text == f"# {words}\n\nFrom: {words}\n\n{words}"


@pytest.mark.parametrize(
    ("label", "charset", "words"),
    [
        ("utf-8", "gbk", "朱镕基出席会议，请各部门按时提交年度报告。"),
        ("iso-8859-1", "utf-8", "Crème brûlée"),
        ("iso-8859-1", "cp1252", "It’s 3 €"),
        ("big5", "big5", "公告"),
        ("utf-7", "utf-7", "Zustellung verzögert für 会议纪要"),
        ("utf-16", "utf-16", "会议"),
        ("gb2312", "utf-8", "请各部门按时提交年度报告"),
        ("gb2312", "gbk", "朱镕基"),
        ("iso-8859-1", "cp1252", "© 2020"),
        ("iso-2022-jp", "iso-2022-jp", "会議の議事録"),
    ],
)
def test_a_label_counts_in_subject_and_text_unless_the_bytes_speak_against_it(label, charset, words):
    raw = words.encode(charset)
    subject = " ".join(f"=?{label}?B?{base64.b64encode(part).decode()}?=" for part in (raw[:3], raw[3:]))
    parsed = read("a.eml", f"Subject: {subject}\nContent-Type: text/plain; charset={label}\n\n".encode() + raw)

    assert (parsed.text, parsed.problems) == (f"# {words}\n\n{words}", ())


def test_a_name_in_gb2312_that_is_also_valid_utf8_follows_its_label():
    name = base64.b64encode("谢谢".encode("gb2312"))

    assert read("a.eml", b"Subject: =?gb2312?B?%s?=\n\nThanks" % name).text == "# 谢谢\n\nThanks"


def test_padded_and_flowed_lines_are_joined():
    quoted = b"Content-Transfer-Encoding: quoted-printable\r\n\r\nverz=C3=B6=  \r\ngert"
    flowed = b"Content-Type: text/plain; format=flowed\n\none \ntwo"

    assert (read("a.eml", quoted).text, read("a.eml", flowed).text) == ("verzögert", "one two")


def test_a_mail_that_is_encrypted_or_cut_short_is_partly_read():
    assert "encrypted" in read("a.eml", "Subject: Hi\nContent-Type: application/pkcs7-mime\n\nAAAA").problems[0]
    assert "cut short" in read("a.eml", mail(a_txt=b"word " * 99).as_bytes()[:-200]).problems[0]


def test_each_message_of_an_mbox_is_a_document():
    parsed = read("a.mbox", "From a\nSubject: One\n\nFrom here on\n>From there\n\nFrom b\nTo: Bo\n\nSecond")

    assert [document.text for document in parsed.documents] == ["# One\n\nFrom here on\nFrom there", "To: Bo\n\nSecond"]
    assert (parsed.blocks[-1].place, parsed.blocks[-1].headings) == ("message 2", ())


def test_outlook_messages_are_read_with_their_attachments(shared):
    parsed = read_file(shared / "formats/haystack/sample.msg")
    block = block_with(parsed, "A sample PDF file")

    assert (block.place, block.page) == ("sample_pdf_1.pdf", 1)
    assert "Dear tester," in parsed.documents[0].text
    assert "格式測試" in read_file(shared / "formats/tika/testMSG_chinese.msg").metadata["title"]
