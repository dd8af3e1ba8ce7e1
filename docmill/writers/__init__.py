"""Writers keep other stores in step with the index."""

from docmill.writers.base import Writer
from docmill.writers.pgvector import PgvectorWriter

BUILT_IN: dict[str, type[Writer]] = {"pgvector": PgvectorWriter}
