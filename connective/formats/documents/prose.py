"""Paragraphs from the pieces of text that a markup parser finds."""

import re
from collections.abc import Iterable, Iterator

from connective.formats.documents.blocks import BREAK, Block, Part, Piece, lines_of
from connective.japanese.sentences import ending_of, opens_with_conjunction

HARD_BREAK = "\v"  # the text of a piece for <br> and its like
BULLET = re.compile(
    r"(?:[・･•●○■□◆◇▪▶►※①-⑳](?![・･●○□])|[*＊+-] "
    r"|[(（]?\d{1,3}[.．)）](?![\d.．]|[のはがをにと][^ぁ-ゖ]))"
)
TOPIC = re.compile("[^ぁ-ゖ][でにと]?は")
_SPACES = " \t\r\n" + HARD_BREAK
_EXPONENT = re.compile(r"[A-Za-z0-9０-９ａ-ｚ][-+−]?[0-9a-z０-９]{1,3}")
_NOTE_MARK = re.compile(r"[。．！？][*※†注]?\d{0,3}\)?")
_TITLE_END = re.compile("(?:について|とは|ために|はじめに|おわりに|終わりに|始めに|最後に|には)$")


class PartCollector:
    """Collects a text's parts. A parser adds to `pieces`, and says where paragraphs end."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.pieces: list[Piece] = []

    def add(self, start: int, text: str) -> None:
        self.pieces.append(Piece.at(start, text))

    def open_markup(self, start: int) -> None:
        self.pieces.append(Piece("", start, start))

    def take(self, since: int) -> str:
        """Remove the pieces from that index on, and give their text."""
        text = "".join(piece.text for piece in self.pieces[since:])
        del self.pieces[since:]
        return text

    def end_name(self, since: int) -> None:
        self.pieces[since:] = [piece._replace(is_name=True) for piece in self.pieces[since:]]

    def end_superscript(self, since: int) -> None:
        """The 2 of m² stays. Any other superscript is a citation or a note's mark."""
        if not _EXPONENT.fullmatch(self._with_last_character(since)):
            self.take(since)

    def end_link(self, since: int) -> None:
        if _NOTE_MARK.fullmatch(self._with_last_character(since)):
            self.take(since)

    def _with_last_character(self, since: int) -> str:
        before = "".join(piece.text for piece in self.pieces[max(0, since - 5) : since])
        return before.rstrip()[-1:] + "".join(piece.text for piece in self.pieces[since:])

    def end_paragraph(self, is_heading: bool = False) -> None:
        pieces, self.pieces = self.pieces, []
        for unwrapped in _unwrapped(pieces):
            text = "".join(piece.text for piece in unwrapped).strip()
            if not any(piece.text.strip() and not piece.is_literal for piece in unwrapped):
                self.parts += [BREAK] * bool(text)
            elif is_heading or is_title(text):
                self.parts.append(Block(unwrapped, is_heading=True))
            elif BULLET.match(text):
                self.parts += [BREAK, Block(unwrapped), BREAK]
            else:
                self.parts.append(Block(unwrapped))

    def end_passage(self) -> None:
        self.end_paragraph()
        if not self.parts or self.parts[-1] is not BREAK:
            self.parts.append(BREAK)


def is_title(text: str) -> bool:
    """Whether a line that isn't marked as a heading reads as one: it makes no statement."""
    if "。" in text or "．" in text[4:] or "\n" in text or opens_with_conjunction(text[:-2]):
        return False
    return bool(_TITLE_END.search(text[-8:])) or (
        ending_of(text) == "noun" and not TOPIC.search(text)
    )


def gap_between(before: str, after: str) -> str:
    """What a line break in mid-paragraph stands for: a space between Latin words, or nothing."""
    last, first = before[-1:], after[:1]
    is_number = last in "0123456789,." and first in "0123456789,.%"
    is_latin = (last + first).isascii() or last in ",."
    return " " if is_latin and not is_number else ""


def _ends_sentence(before: str, after: str, is_hard: bool) -> bool:
    """Whether a line break stands in for a stop."""
    if before.endswith(("。", "、")):
        return False
    if is_hard:
        return ending_of(before) != "unfinished" and after[0] not in "をのがと、。"
    is_new = "、" in after[:8] and opens_with_conjunction(after) and not after.startswith("一方")
    return is_new and ending_of(before) == "predicate"


def _unwrapped(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """With white space as a browser would show it. A typed bullet or title stands apart."""
    kept: list[Piece] = []
    before, gap, gap_at = "", "", 0
    for piece in _by_line(pieces):
        if piece.text and not piece.text.strip(_SPACES):
            gap_at = gap_at if gap else len(kept)
            gap += piece.text
            continue
        if piece.text and gap and before:
            shown = " "
            if gap.strip(" \t"):
                is_item = BULLET.match(piece.text) and ending_of(before) != "unfinished"
                if is_item or _is_lead(kept[:gap_at] if gap_at < 4 else [], piece.text, gap):
                    yield kept[:gap_at]
                    kept, shown = kept[gap_at:], ""
                elif _ends_sentence(before, piece.text, HARD_BREAK in gap):
                    shown = "\n"
                else:
                    shown = gap_between(before, piece.text)
            if shown:
                at = kept[gap_at - 1].end
                kept.insert(gap_at, Piece(shown, at, at))
        kept.append(piece)
        if piece.text:
            before, gap = (before + piece.text)[-50:], ""
    yield kept


def _is_lead(line: list[Piece], after: str, gap: str) -> bool:
    """Whether a paragraph's first line is a title: set off by bold, say, or by a hard break."""
    texts = [piece.text for piece in line if piece.text]
    is_set_off = len(texts) == 1 and (HARD_BREAK in gap or not line[0].text)
    return is_set_off and is_title(texts[0]) and not re.match("[ぁ-ゖ、。（(]", after)


def _by_line(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The pieces, with the white space at the ends of their lines as pieces of its own."""
    for piece in pieces:
        if piece.is_literal or not piece.text or len(piece.text) != piece.end - piece.start:
            yield piece
            continue
        at = piece.start
        for line in lines_of(piece.text):
            words = line.strip(_SPACES)
            for part in filter(None, line.partition(words) if words else [line]):
                yield Piece(part, at, at + len(part), is_name=piece.is_name)
                at += len(part)
