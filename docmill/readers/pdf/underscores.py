"""TeX draws an underscore as a short rule, so the text layer has `my var` for `my_var`."""

from docmill.readers.pdf.page import Layer, Rect, Span
from docmill.readers.pdf.rules import MOST_RULES, straightened


def restore_underscores(layer: Layer) -> None:
    short = [rule for rule in layer.rules if 1.5 < rule.width < 10 and rule.height < 1]
    if not short or len(layer.rules) > MOST_RULES:
        return
    # A table's rule is often drawn in short parts, which touch. TeX leaves a gap between two underscores.
    wanted = {rule.edges for rule in short} & {rule.edges for rule in straightened(layer.rules, reach=0.2)}
    for rule in (Rect(*edges) for edges in sorted(wanted)):
        line = [span for span in layer.spans if span.y < rule.y < span.bottom and _could_be_in(span, rule)]
        # A rule under or through a word is an underline or the bar of a fraction.
        if line and not any(left < rule.x < right for span in line for left, right, _ in span.words):
            _insert(min(line, key=lambda span: span.left), rule)


def _could_be_in(span: Span, rule: Rect) -> bool:
    return bool(span.words) and 0.2 < rule.width / max(span.size, 1) < 0.65 and span.touches(rule, 0.25 * span.size)


def _insert(span: Span, rule: Rect) -> None:
    words, reach = span.words, 0.25 * span.size
    at = sum(left < rule.x for left, _, _ in words)
    first = at - (at > 0 and rule.left - words[at - 1][1] < reach)
    after = at + (at < len(words) and words[at][0] - rule.right < reach)
    joined = [*words[first:at], (rule.left, rule.right + 0.05 * span.size, "_"), *words[at:after]]
    words[first:after] = [(joined[0][0], joined[-1][1], "".join(text for _, _, text in joined))]
    span.text = " ".join(text for _, _, text in words)
    span.left, span.right = min(span.left, words[0][0]), max(span.right, words[-1][1])
