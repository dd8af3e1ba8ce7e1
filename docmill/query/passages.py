"""The passages that a model has been shown for one question, by number."""

import json
from collections.abc import Sequence

from docmill.formatter import Formatter
from docmill.records import Hit
from docmill.ruler import estimate


class Passages:
    def __init__(self, formatter: Formatter) -> None:
        self.hits: dict[int, Hit] = {}
        self._formatter = formatter

    def add(self, hits: Sequence[Hit], room: int) -> str:
        """Numbers the new ones that fit in so many tokens. They come as JSON, so no text can pose as anything else."""
        lines, seen = [], {hit.id for hit in self.hits.values()}
        for hit in (*hits, *(neighbour for found in hits for neighbour in (*found.before, *found.after))):
            formatter = self._formatter.for_path(hit.source.partition("/")[2] or hit.source)
            withheld = self._formatter.withheld(hit.source)
            shown = {key: value for key, value in hit.metadata.items() if key not in withheld}
            passage = {
                "number": len(self.hits) + 1,
                "source": hit.source,
                "place": ", ".join(filter(None, dict.fromkeys((hit.place, " > ".join(hit.headings))))),
                "text": formatter.render(hit.text, shown, "inference"),
            }
            line = json.dumps({key: value for key, value in passage.items() if value}, ensure_ascii=False)
            if hit.id not in seen and (size := estimate(line) + 1) <= room:
                seen.add(hit.id)
                self.hits[len(self.hits) + 1] = hit
                lines.append(line)
                room -= size
        return "[" + ",\n".join(lines) + "]"
