"""A LangChain retriever."""

from typing import Any

from docmill.corpus import Corpus, Place
from docmill.retrievers.metadata import flattened

try:
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import run_in_executor
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("This retriever needs an extra: pip install 'docmill[langchain]'") from error


class DocmillRetriever(BaseRetriever):
    """`options` are those of `Corpus.search`. A call can add its own: `retriever.invoke(query, k=3)`."""

    corpus: Corpus
    options: dict[str, Any]

    def __init__(self, corpus: Corpus | Place = ".", **options: Any) -> None:
        fields = {name: options.pop(name) for name in BaseRetriever.model_fields if name in options}
        fields |= {"corpus": corpus if isinstance(corpus, Corpus) else Corpus(corpus), "options": options}
        super().__init__(**fields)

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        # LangChain hands its own `verbose` on with the caller's options.
        options.pop("verbose", None)
        hits = self.corpus.search(query, **{**self.options, **options})
        return [Document(hit.text, id=hit.id, metadata=flattened(hit)) for hit in hits]

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        # The inherited method takes no options.
        return await run_in_executor(None, self._get_relevant_documents, query, run_manager=run_manager, **options)
