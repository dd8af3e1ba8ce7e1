"""Retrievers for other frameworks. They only call `Corpus.search`, so they cannot change the index."""
