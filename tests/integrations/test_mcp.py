import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from docmill import Corpus, mcp


def call(corpus, tool, **arguments):
    async def ask():
        async with Client(mcp.server(corpus)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(ask())


@pytest.mark.slow
def test_the_command_serves_read_only_tools_and_sees_a_later_sync(copied):
    arguments = ["-m", "docmill", "mcp", "--project", str(copied.folder)]

    async def best(client, query):
        return (await client.call_tool("search", {"query": query})).structured_content["result"][0]["source"]

    async def session():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert tools == {"search": True, "read_document": True, "list_documents": True}
            assert await best(client, "undo a transaction") == "docs/database-guide.md"
            (copied.folder / "docs" / "bees.md").write_text("The hives on the roof are inspected in May.")
            await asyncio.to_thread(copied.sync)
            assert await best(client, "when are the hives inspected") == "docs/bees.md"

    asyncio.run(session())


def test_a_filtered_hit_can_be_read_back_by_its_span(synced):
    (hit,) = call(synced, "search", query="seal", k=1, format="pdf").structured_content["result"]

    span = call(synced, "read_document", source=hit["source"], start=hit["start"], end=hit["end"]).structured_content

    assert hit["source"] == "docs/pump-manual.pdf"
    assert span["text"] == hit["text"]


def test_a_long_document_comes_in_parts(synced, monkeypatch):
    monkeypatch.setattr(mcp, "MOST_CHARACTERS", 700)

    first = call(synced, "read_document", source="database-guide.md").structured_content
    rest = call(synced, "read_document", source="database-guide.md", start=first["end"]).structured_content

    assert (first["end"], rest["end"]) == (700, first["length"])
    assert first["text"] + rest["text"] == synced.read("docs/database-guide.md").text


def test_documents_are_listed_page_by_page(synced):
    first = call(synced, "list_documents", limit=3).structured_content
    rest = call(synced, "list_documents", offset=first["next_offset"]).structured_content
    (manual,) = call(synced, "list_documents", format="pdf").structured_content["documents"]

    files = first["documents"] + rest["documents"]
    assert {file["source"]: file["chunks"] for file in files} == {f.source: f.chunks for f in synced.status().files}
    assert (rest["next_offset"], manual["title"]) == (None, "Cooling pump manual")


@pytest.mark.parametrize("name", ["docs/secret.txt", "docs/../docmill.toml", "{}/docs/secret.txt", "", "a\0b"])
def test_only_indexed_files_are_served(synced, name):
    result = call(synced, "read_document", source=name.format(synced.folder))

    assert result.is_error and "is not in the index" in result.content[0].text


def test_the_model_is_told_what_is_wrong(synced, corpus):
    assert "docmill sync" in call(corpus, "search", query="x").content[0].text
    assert "characters" in call(synced, "read_document", source="note.md", start=10**6).content[0].text


def test_a_hit_names_only_a_few_of_its_copies(corpus, docs):
    for number in range(mcp.MOST_COPIES + 5):
        (docs / f"{number:02}.md").write_text("All rights are reserved by the beekeepers.")
    corpus.sync(docs)

    (hit,) = call(corpus, "search", query="beekeepers").structured_content["result"]

    assert hit["copies"] == [f"docs/{number:02}.md" for number in range(1, mcp.MOST_COPIES + 1)]


@pytest.mark.parametrize(
    "formatter",
    [
        {"inference_exclude": ["author", "title"]},
        {"rules": [{"match": ["/note.md", "*.pdf"], "inference_exclude": ["author", "title"]}]},
    ],
)
def test_metadata_that_no_llm_may_see_is_not_served(synced, formatter):
    corpus = Corpus(synced.folder, formatter=formatter)

    (hit,) = call(corpus, "search", query="tags", path="note.md").structured_content["result"]
    (manual,) = call(corpus, "list_documents", format="pdf").structured_content["documents"]

    assert ("author" in hit["metadata"], hit["metadata"]["page"], manual["title"]) == (False, "cover", None)
