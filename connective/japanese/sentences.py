"""Split a paragraph into sentences, keeping quotations and brackets whole."""

import re

_CLOSERS = dict(zip("「『（(【〈《“［[｢", "」』）)】〉》”］]｣", strict=True))
_BRACKET = re.compile("[" + re.escape("".join([*_CLOSERS, *_CLOSERS.values()])) + "]")
# ． ends a sentence, except in ３．１４; ASCII marks do so only after Japanese text.
_END = re.compile(
    # A quotation that closes on a full stop ends a sentence too, unless a particle takes it up.
    r"(?<=[。！？])」(?=ところ|でも|[^とっのはがをにでもやかへな、。」』）])|"
    r"(?:[。｡！？]|．(?![0-9０-９])|(?<=[ぁ-ヺー一-鿿])(?:[!?]|\.(?![.a-zA-Z0-9])))[。！？!?]*"
)
# 本当か？と聞いた is one sentence.
_QUOTING = re.compile(r"と(?![こてもりき])|って")


def split_sentences(paragraph: str) -> list[str]:
    enclosed = _enclosed(paragraph)
    sentences, start = [], 0
    for end in _END.finditer(paragraph):
        quoted = end[0][-1] in "！？!?" and _QUOTING.match(paragraph, end.end())
        if not enclosed[end.start()] and not quoted:
            sentences.append(paragraph[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in (*sentences, paragraph[start:].strip()) if sentence]


def sentence_spans(paragraph: str) -> list[tuple[int, int]]:
    spans, at = [], 0
    for sentence in split_sentences(paragraph):
        at = paragraph.index(sentence, at) + len(sentence)
        spans.append((at - len(sentence), at))
    return spans


def _enclosed(paragraph: str) -> bytearray:
    """Which characters lie between matching brackets. One that never closes encloses nothing."""
    waiting: dict[str, list[int]] = {closer: [] for closer in _CLOSERS.values()}
    spans: list[tuple[int, int]] = []
    for bracket in _BRACKET.finditer(paragraph):
        if bracket[0] in _CLOSERS:
            waiting[_CLOSERS[bracket[0]]].append(bracket.start())
        elif waiting[bracket[0]]:
            start = waiting[bracket[0]].pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, bracket.start()))
    enclosed = bytearray(len(paragraph))
    for start, end in spans:
        enclosed[start:end] = b"\1" * (end - start)
    return enclosed
