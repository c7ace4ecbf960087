"""The notation of Aozora Bunko in plain text, and what web novels have made of it.

Ruby is 試合《しあい》 or ｜本気《マジ》, and an editor's note is ［＃「雨」に傍点］. Kakuyomu adds
《《emphasis》》, Narou ｜本気（マジ）, and pixiv [[rb:本気 > マジ]]. No library parses these.
"""

import re
from collections.abc import Sequence
from itertools import islice

from connective.errors import Message
from connective.formats.documents.blocks import Piece, Protected, Skipped
from connective.japanese.words import readings

HEAD_LINES = 60

# No pattern reads on past the next opening bracket, so unclosed ones take linear time.
_NOTE = r"［＃(?:[^［］]|［[^［］]*+］)*+］"
_KANJI = "[一-鿿㐀-䶿々〆ヶ\U00020000-\U0003ffff]"
_KANA = "[ぁ-ゖァ-ヺーゝゞヽヾ・ 　]++"
_MARKED_RUBY = rf"[｜|](?P<base>[^｜|《》（(［]{{1,50}}+)(?:《[^《》]{{1,50}}+》|[（(]{_KANA}[）)])"
_MARKUP = re.compile(
    rf"(?=[［※｜|《\[])(?:(?P<rare>※)?(?P<note>{_NOTE})|{_MARKED_RUBY}"
    r"|《《(?P<stressed>[^《》]++)》》|(?P<reading>《[^《》]*+》)|(?P<bar>｜|\|(?=[《（]))"
    r"|\[\[(?:rb|jumpuri|emphasismark): *+(?P<linked>[^\[\]>]+?) *>[^\[\]]*+\]\]"
    r"|(?P<page>\[(?:newpage|chapter:[^\[\]]*+|pixivimage:[\d-]++|jump:\d++)\]))"
)
_KANA_RUBY = re.compile(rf"(?<={_KANJI}|］)《{_KANA}》")
_RUBY_OR_TITLE = re.compile(rf"(?<!{_KANJI})({_KANJI}{{1,20}}+)《([ぁ-ゖ]++)》(?=([ぁ-ゖ]{{0,3}}))")
_INDENT = re.compile("［＃(ここから|ここで)?[^［］]{0,20}?字下げ")
_QUOTING_NOTE = re.compile("［＃「([^［］「」]++)」[にはの]")
_POSITION = re.compile(r"([12])-([0-9]{1,2})-([0-9]{1,2})|U\+([0-9A-F]{4,5})")
_LEGEND = re.compile("[【《]テキスト中に現れる記号について[】》]")
_RULE = re.compile(r"-{20,}")
_ASIDES = ("割り注", "ここから割り注", "行右小書き", "行左小書き", "上付き小文字")
_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_READINGS_TRIED = 50
_COLOPHON = Message("the colophon, from 底本 on", "底本以降の奥付")


class Notation:
    """Reads a file's lines in order. `head` is its first lines, which may hold a legend."""

    def __init__(self, head: Sequence[str]) -> None:
        opening = "".join(head)
        legend = _LEGEND.search(opening)
        self.is_aozora = bool(legend) or "［＃" in opening
        self.skipped: list[Skipped] = []
        self.protected: list[Protected] = []
        # Where the legend gives 《》 to ruby, a title's brackets are written as notes.
        self._is_all_ruby = bool(legend) and "《》" in opening
        self._has_ruby = _has_ruby(opening)
        self._in_heading = self._in_indent = False
        self._body_start = 0  # after the title, the author and the legend
        if legend and (rule := _RULE.search(opening, legend.end())):
            self._body_start = rule.end()

    def read(self, line: str, at: int) -> tuple[list[Piece], bool]:
        """The text of a line that starts at offset `at`, and whether it is marked as a heading."""
        if self.skipped or line.startswith(("底本：", "［＃本文終わり］")):
            start = self.skipped[0].start if self.skipped else at
            self.skipped = [Skipped(start, at + len(line), _COLOPHON)]
        if self.skipped or at < self._body_start:
            return [], True
        self._protect(line, at)
        pieces: list[Piece] = []
        done, is_heading, aside_from = 0, self._in_heading, None
        if "《" in line and not (self._has_ruby or self._is_all_ruby):
            self._has_ruby = _has_ruby(line)
        for found in _MARKUP.finditer(line):
            kind, (start, end) = found.lastgroup, found.span()
            if kind in ("reading", "bar") and not self._is_markup(found):
                continue
            if start > done:
                pieces.append(Piece(line[done:start], at + done, at + start))
            done, note = end, (found["note"] or "")[2:-1]
            if kind in ("base", "linked"):
                pieces.append(Piece(found[kind], at + start, at + end))
            elif kind == "stressed":
                pieces += [Piece("", at + start, at + start), Piece.at(at + start + 2, found[kind])]
            elif found["rare"]:
                pieces.append(Piece(_noted_character(note), at + start, at + end))
            elif kind == "page" or note.startswith(("改ページ", "改丁", "改段")):
                is_heading = is_heading or found[0] == line
            elif note.endswith(("見出し", "見出し終わり")):
                if "同行" in note or "窓" in note:  # the paragraph goes on after it
                    pieces = []
                else:
                    is_heading, self._in_heading = True, note.startswith("ここから")
            elif note in _ASIDES:
                aside_from = len(pieces)
            elif aside_from is not None and note.removesuffix("終わり").endswith(_ASIDES):
                del pieces[aside_from:]
                aside_from = None
            elif pieces and pieces[-1].text and (kind == "reading" or note.startswith("「")):
                _extend_last_character(pieces, at + end)
            else:
                pieces.append(Piece("", at + start, at + start))
        if done < len(line):
            pieces.append(Piece(line[done:], at + done, at + len(line)))
        return pieces, is_heading

    def _protect(self, line: str, at: int) -> None:
        """A quotation is set off by an indent, and a note finds its words by quoting them."""
        indents = _INDENT.findall(line)
        if self._in_indent or indents:
            self.protected.append(Protected(at - 1, at + len(line)))
        for edge in filter(None, indents):
            self._in_indent = edge == "ここから"
        for note in _QUOTING_NOTE.finditer(line):
            start = line.rfind(note[1], max(0, note.start() - 2 * len(note[1])), note.start())
            start = start if start >= 0 else max(0, note.start() - 3 * len(note[1]))  # it has ruby
            self.protected.append(Protected(at + start, at + note.end()))

    def _is_markup(self, found: re.Match[str]) -> bool:
        line, start = found.string, found.start()
        if found["bar"]:  # before a bracket, it says that the bracket is no ruby
            is_escape = line.startswith(("《", "（"), start + 1)
            return self._is_all_ruby or is_escape or (self._has_ruby and self.is_aozora)
        return self._is_all_ruby or (self._has_ruby and bool(_KANA_RUBY.match(line, start)))


def _extend_last_character(pieces: list[Piece], end: int) -> None:
    """A reading or a note goes with its word, so that a fix leaves neither behind."""
    text, start, stop, *_ = pieces.pop()
    if len(text) == stop - start > 1:
        pieces.append(Piece(text[:-1], start, stop - 1))
        text, start = text[-1], stop - 1
    pieces.append(Piece(text, start, end))


def _has_ruby(text: str) -> bool:
    """大作《ひまわり》 has ruby's shape, so it takes a ｜, or kana that do read as their word."""
    if re.search(_MARKED_RUBY, text):
        return True
    for found in islice(_RUBY_OR_TITLE.finditer(text), _READINGS_TRIED):
        word, kana, ending = found.groups()
        for tail in "", ending:  # 吹《ふ》いて
            sounds, written = readings(word + tail), (kana + tail).translate(_TO_KATAKANA)
            if any("".join(sounds[i:]) == written for i in range(len(sounds))):
                return True
    return False


def _noted_character(note: str) -> str:
    """After ※, a note gives a rare character by its JIS X 0213 position or its code point."""
    if not (position := _POSITION.search(note)):
        return "※"
    plane, row, cell, code_point = position.groups()
    try:
        if code_point:
            return chr(int(code_point, 16)).encode().decode()
        code = bytes([0xA0 + int(row), 0xA0 + int(cell)])
        return (b"\x8f" * (plane == "2") + code).decode("euc_jis_2004")
    except ValueError:  # no character has that position
        return "※"
