"""Keeps a Qdrant collection in step with the index. It needs: pip install qdrant-client"""

import os
from contextlib import closing
from uuid import UUID

from pydantic import field_validator

from docmill import DocmillError, Writer

MARK = {"kept_by": "docmill"}


class QdrantWriter(Writer):
    location: str = "http://127.0.0.1:6333"
    """A server's URL, or the absolute path of a folder for Qdrant's local mode."""
    collection: str = "docmill_chunks"

    @field_validator("location")
    @classmethod
    def _is_one_place(cls, location):
        # "localhost:6333" would become a folder of that name, wherever the command was started.
        if "://" not in location and not os.path.isabs(location):
            raise ValueError("must be a URL such as http://127.0.0.1:6333, or a folder's absolute path")
        return location

    def stored(self):
        with self._client() as client:
            offset, more = None, self._config(client) is not None
            while more:
                stamps = ["file_id", "fingerprint"]
                points, offset = client.scroll(self.collection, limit=5000, offset=offset, with_payload=stamps)
                yield from (tuple(map(point.payload.get, stamps)) for point in points)
                more = offset is not None

    def write(self, file_ids, rows):
        from qdrant_client import models

        with self._client() as client:
            config = self._config(client)
            if config and file_ids:
                files = models.FieldCondition(key="file_id", match=models.MatchAny(any=file_ids))
                client.delete(self.collection, models.Filter(must=[files]))
            if rows and (not config or config.params.vectors["dense"].size != len(rows[0]["vector"])):
                self._create(client, len(rows[0]["vector"]))
            points = []
            for row in rows:
                vectors = {"dense": row.pop("vector")}
                if sparse := row.pop("sparse"):
                    vectors["sparse"] = models.SparseVector(**sparse)
                points.append(models.PointStruct(id=str(UUID(row["id"])), vector=vectors, payload=row))
            if points:
                client.upload_points(self.collection, points, wait=True)

    def _client(self):
        # Imported here, since every command loads this module with the config.
        from qdrant_client import QdrantClient

        if "://" in self.location:
            return closing(QdrantClient(self.location, api_key=os.environ.get("QDRANT_API_KEY")))
        return closing(QdrantClient(path=self.location))

    def _config(self, client):
        if not client.collection_exists(self.collection):
            return None
        config = client.get_collection(self.collection).config
        if not MARK.items() <= (config.metadata or {}).items():
            raise DocmillError(f"The collection {self.collection} was not made by docmill. Name another.")
        return config

    def _create(self, client, size):
        """A collection of another size is empty by now: the old embedder's rows are deleted first."""
        from qdrant_client import models

        if client.collection_exists(self.collection):
            client.delete_collection(self.collection)
        client.create_collection(
            self.collection,
            vectors_config={"dense": models.VectorParams(size=size, distance=models.Distance.COSINE)},
            sparse_vectors_config={"sparse": models.SparseVectorParams(modifier=models.Modifier.IDF)},
            metadata=MARK,
        )
        if "://" in self.location:
            client.create_payload_index(self.collection, "file_id", models.PayloadSchemaType.KEYWORD)
