import asyncio
import importlib
import sys

import pytest

QUERY = "how do I undo a transaction"


def test_langchain_gets_our_hits_in_our_order(synced):
    from docmill.retrievers.langchain import DocmillRetriever

    retriever = DocmillRetriever(synced.folder, k=3, tags=["ours"])
    found, hits = retriever.invoke(QUERY), synced.search(QUERY, 3)

    assert [(d.id, d.page_content, d.metadata["score"]) for d in found] == [(h.id, h.text, h.score) for h in hits]
    assert asyncio.run(retriever.ainvoke(QUERY)) == found
    assert (retriever | (lambda documents: documents[0].metadata["place"])).invoke(QUERY) == hits[0].place


def test_a_langchain_call_can_bring_its_own_options(synced):
    from docmill.retrievers.langchain import DocmillRetriever

    retriever = DocmillRetriever(synced, k=3)

    (found,) = asyncio.run(retriever.ainvoke(QUERY, k=1, format="pdf"))

    assert found.metadata["source"] == "docs/pump-manual.pdf"
    assert retriever.invoke(QUERY, k=1, format="pdf", verbose=False) == [found]


def test_llama_index_gets_our_hits_and_prompts_with_their_places(synced):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from docmill.retrievers.llama_index import DocmillRetriever

    retriever = DocmillRetriever(synced, k=2, format="md")
    found, hits = retriever.retrieve(QUERY), synced.search(QUERY, 2, format="md")

    assert [(n.node_id, n.text, n.score) for n in found] == [(h.id, h.text, h.score) for h in hits]
    assert asyncio.run(retriever.aretrieve(QUERY)) == found
    # This LLM answers with its prompt.
    prompt = str(RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query(QUERY))
    assert "source: docs/database-guide.md" in prompt and "ROLLBACK" in prompt and "charset" not in prompt


@pytest.mark.parametrize(
    ("module", "needs", "extra"),
    [
        ("langchain", "langchain_core.documents", "langchain"),
        ("llama_index", "llama_index.core.retrievers", "llama-index"),
    ],
)
def test_a_missing_framework_gives_the_install_line(monkeypatch, module, needs, extra):
    monkeypatch.setitem(sys.modules, needs, None)
    monkeypatch.delitem(sys.modules, f"docmill.retrievers.{module}", raising=False)

    with pytest.raises(ImportError, match=rf"pip install 'docmill\[{extra}\]'"):
        importlib.import_module(f"docmill.retrievers.{module}")


def test_neighbours_and_a_document_s_own_score_reach_both_frameworks(synced):
    from docmill.retrievers import langchain, llama_index

    def metadata(**options):
        (document,) = langchain.DocmillRetriever(synced, k=1, **options).invoke(QUERY)
        (node,) = llama_index.DocmillRetriever(synced, k=1, **options).retrieve(QUERY)
        assert node.metadata == document.metadata
        return document.metadata

    (hit,), found = synced.search(QUERY, 1, neighbours=1), metadata(neighbours=1)

    assert found["before"] + found["after"] == [near.text for near in hit.before + hit.after] != []
    assert metadata(path="note.md")["metadata_score"] == "high"
