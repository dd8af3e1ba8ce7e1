"""Downloads all that a config would download on first use. It reads no document and calls no LLM."""

from docmill.enrichers import uses_llm
from docmill.errors import DocmillError
from docmill.llm.tokens import likely_counter
from docmill.project import Project
from docmill.query.rerank import load_reranker
from docmill.vocabulary import load_encoding


def fetch(project: Project) -> list[str]:
    config = project.config
    # Loading each is the one way to ask for exactly the files that it needs, and shows that they are whole.
    project.check()
    config.embedder.ruler().count("")
    config.embedder.warm()
    ready = [f"the embedder {config.embedder.name}"]
    if encoding := getattr(config.chunker, "encoding", None):
        ready.append(f"tiktoken's {load_encoding(encoding).name}")
    if config.search.rerank:
        load_reranker(config.search.reranker)
        ready.append(f"the reranker {config.search.reranker}")
    if config.llm:
        callers = (config.llm, *(e for e in config.enrichers if uses_llm(e, config.llm)), *project.router.visions)
        for model in dict.fromkeys(caller.model or config.llm.model for caller in callers):
            if problem := likely_counter(model)[1]:
                raise DocmillError(problem)
            ready.append(f"the vocabulary that counts tokens for {model}")
    return ready
