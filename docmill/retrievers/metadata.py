"""A hit as the one dict that a framework has room for."""

from docmill.query.rows import with_place
from docmill.records import Hit, Metadata


def flattened(hit: Hit) -> Metadata:
    """A document's own key of the same name as one of ours gets the prefix `metadata_`."""
    ours: Metadata = {"score": hit.score, "copies": hit.copies}
    if hit.before or hit.after:
        ours |= {"before": [near.text for near in hit.before], "after": [near.text for near in hit.after]}
    return {f"metadata_{key}" if key in ours else key: value for key, value in with_place(hit.to_dict()).items()} | ours
