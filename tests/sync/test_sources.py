"""Folders with odd names and links in them, buckets and web pages."""

import functools
import http.server
import os
import threading
import unicodedata

import pytest
from faulty import notes, states, stored_bytes, texts, write

from docmill import Corpus, DocmillError
from docmill.patterns import matches


def test_any_file_name_works(corpus, docs):
    forms = [unicodedata.normalize(form, "café.md") for form in ("NFC", "NFD")]
    names = ["it's.md", 'say "hi".md', "100%.md", "two\nlines.md", "a\\b.md", "[x]*?.md", "文件.md", *forms]
    write(
        docs, {name: f"Page {number}." for number, name in enumerate([*names, os.fsdecode(b"caf\xe9.md"), "stay.md"])}
    )
    count = len(list(docs.iterdir()))

    assert corpus.sync(docs).chunks == count
    assert {f"docs/{name}" for name in (*names[:-1], "caf\\xe9.md")} <= set(texts(corpus))
    assert corpus.lineage(docs / os.fsdecode(b"caf\xe9.md")).state == "indexed"
    for path in docs.iterdir():
        if path.name != "stay.md":
            path.unlink()
    assert corpus.sync(confirm_deletes=True).chunks == 1


def test_links_never_lead_out_or_round_and_litter_is_ignored(corpus, docs, tmp_path):
    write(tmp_path, {"outside/secret.md": "Not ours."})
    write(docs, {"a.md": "Ours.", ".git/b.md": "Hidden.", "~$a.docx": "Lock.", "a.md~": "Backup."})
    for name, target in {
        "out.md": tmp_path / "outside/secret.md",
        "up": tmp_path,
        "round": docs,
        "in.md": "a.md",
    }.items():
        (docs / name).symlink_to(target)
    (docs / "self").symlink_to("self")
    os.mkfifo(docs / "pipe.md")

    report = corpus.sync(docs)

    assert texts(corpus) == {"docs/a.md": "Ours.", "docs/in.md": "Ours."}
    assert (report.skipped, report.ok) == (5, True)


def test_the_project_folder_can_be_its_own_source(corpus, project):
    write(project, {"a.md": "Alpha.", "docmill.toml": '[storage]\nurl = "state"'})

    corpus.sync(project)

    assert (corpus.sync().run_ids, states(corpus)) == ([], {"a.md": "indexed"})


def test_chunks_carry_their_sources_metadata_and_a_change_of_it_embeds_nothing(project, docs):
    write(docs, {"a.md": "Alpha.", "b.txt": "Beta."})
    Corpus(project, sources=[{"path": "docs", "include": ["*.MD"], "metadata": {"team": "red"}}]).sync()
    corpus = Corpus(project, sources=[{"path": "docs", "include": ["*.MD"], "metadata": {"team": "blue"}}])

    report = corpus.sync()

    assert (report.parsed, report.embedded) == (0, 0)
    assert [(chunk["source"], chunk["metadata"]["team"]) for chunk in corpus.chunks()] == [("docs/a.md", "blue")]


@pytest.mark.parametrize(
    ("pattern", "named", "other"),
    [
        ("*.pdf", "a/b/C.PDF", "a.pdf.txt"),
        ("drafts/", "a/drafts/b.md", "a/drafts"),
        ("a/*.md", "a/b.md", "x/a/b.md"),
        ("a/**/c.md", "a/c.md", "a/b/d.md"),
        ("/top.md", "top.md", "a/top.md"),
        ("20[0-2]?.txt", "2019.txt", "2039.txt"),
        ("(a+b).md", "(a+b).md", "aab.md"),
    ],
)
def test_patterns_read_as_in_gitignore(pattern, named, other):
    assert (matches((pattern,), named), matches((pattern,), other)) == (True, False)


@pytest.fixture
def web(tmp_path):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.command)

        def log_message(self, *_):
            pass

    requests = []
    (site := tmp_path / "site").mkdir()
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}", site, requests
    server.shutdown()


def test_urls_are_fetched_only_when_they_change_and_their_tokens_are_never_stored(project, web):
    url, site, requests = web
    write(site, {"a.html": "<h1>Ferries</h1><p>The boat leaves at nine.</p>", "b.md": "Dogs stay below."})
    corpus = Corpus(project, sources=[{"urls": [f"{url}/a.html?token=hunter2", f"{url}/b.md"]}])
    assert corpus.sync().added == 2

    requests.clear()
    assert (corpus.sync().unchanged, set(requests)) == (2, {"HEAD"})
    write(site, {"b.md": "Dogs may come on deck."})
    (site / "a.html").unlink()
    report = corpus.sync()

    assert (report.changed, report.held) == (1, 1)
    assert "could not be listed" in report.warnings[0]
    assert [path for path, data in stored_bytes(project) if b"hunter2" in data] == []
    with pytest.raises(DocmillError, match="may hold a secret"):
        corpus.sync(f"{url}/b.md?token=hunter2")


@pytest.mark.slow
def test_a_bucket_with_several_pages_of_listing(project, monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://127.0.0.1:{1}".format(*server.get_host_and_port())
    monkeypatch.setenv("BUCKET_SECRET", "hunter2-secret")
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
    client = boto3.client("s3", endpoint_url=endpoint, **keys)
    client.create_bucket(Bucket="share")
    for name, text in (notes(1010, "kb/") | {"kb/folder/": "", "kb/a b+%.md": "Odd.", "kb2/x.md": "Other."}).items():
        client.put_object(Bucket="share", Key=name, Body=text.encode())
    options = {"endpoint_url": endpoint, "key": "test"}
    source = {"path": "s3://share/kb", "options": options, "options_env": {"secret": "BUCKET_SECRET"}}
    corpus = Corpus(project, sources=[source])
    downloads, download = [], S3FileSystem._call_s3

    async def counted(self, method, *arguments, **more):
        downloads.extend([more["Key"]] if method == "get_object" else [])
        return await download(self, method, *arguments, **more)

    monkeypatch.setattr(S3FileSystem, "_call_s3", counted)
    try:
        assert (corpus.sync().added, len(downloads)) == (1011, 1011)
        downloads.clear()
        assert (corpus.sync().unchanged, downloads) == (1011, [])
        client.put_object(Bucket="share", Key="kb/note-999.md", Body=b"Edited.")
        client.delete_object(Bucket="share", Key="kb/note-998.md")
        report = corpus.sync()
        assert (report.changed, report.removed, downloads) == (1, 1, ["kb/note-999.md"])
    finally:
        server.stop()
    assert (corpus.sync().held, len(texts(corpus))) == (1010, 1010)
    assert [path for path, data in stored_bytes(project) if b"hunter2" in data] == []


def test_any_name_of_the_project_folder_works(tmp_path):
    name = "why? 100%20 #1 'sure' 知识库"
    write(tmp_path / name, {"docs/a.md": "The boat leaves at nine."})
    corpus = Corpus(tmp_path / name)

    corpus.sync(tmp_path / name / "docs")

    assert corpus.search("boat")[0].source == "docs/a.md"
    assert os.listdir(tmp_path) == [name]
