"""A LlamaIndex retriever."""

import asyncio
from typing import Any

from docmill.corpus import Corpus, Place
from docmill.records import Hit
from docmill.retrievers.metadata import flattened

try:
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("This retriever needs an extra: pip install 'docmill[llama-index]'") from error


class DocmillRetriever(BaseRetriever):
    """`options` are those of `Corpus.search`."""

    def __init__(self, corpus: Corpus | Place = ".", callback_manager: Any = None, **options: Any) -> None:
        super().__init__(callback_manager)
        self.corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
        self.options = options

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [self._node(hit) for hit in self.corpus.search(query_bundle.query_str, **self.options)]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        # The inherited method would block the event loop.
        return await asyncio.to_thread(self._retrieve, query_bundle)

    def _node(self, hit: Hit) -> NodeWithScore:
        metadata = flattened(hit)
        # LlamaIndex puts every key into prompts unless told otherwise, also those that the formatter keeps out.
        hidden = [key for key in metadata if key not in ("source", "place")]
        node = TextNode(
            id_=hit.id,
            text=hit.text,
            metadata=metadata,
            start_char_idx=hit.start,
            end_char_idx=hit.end,
            excluded_llm_metadata_keys=hidden,
            excluded_embed_metadata_keys=list(metadata),
            relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=hit.source)},
        )
        return NodeWithScore(node=node, score=hit.score)
