"""Text in Aozora Bunko's notation, which web novels borrow for ruby: 試合《しあい》."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import fugashi
import ipadic

# No pattern reads on past the next opening bracket, so unclosed ones take linear time.
_NOTE = r"［＃(?:[^［］]|［[^［］]*+］)*+］"
_NOTES = re.compile(rf"(※)?({_NOTE})")
_POSITION = re.compile(r"([12])-([0-9]{1,2})-([0-9]{1,2})|U\+([0-9A-F]{4,5})")
_KANJI = "[一-鿿㐀-䶿々〆ヶ\U00020000-\U0003ffff]"
_READING = "《[ぁ-ゖァ-ヺーゝゞヽヾ・ 　]++》"
_MARKED_RUBY = rf"[｜|]([^｜|《》]{{1,50}}+){_READING}"
_ANY_RUBY = re.compile(r"《[^《》]*+》|｜()")
_KANA_RUBY = re.compile(rf"{_MARKED_RUBY}|(?<={_KANJI}|］){_READING}")
_RUBY_OR_TITLE = re.compile(rf"(?<!{_KANJI})({_KANJI}{{1,20}}+)《([ぁ-ゖ]++)》")
_LEGEND = "【テキスト中に現れる記号について】"
_SIGN = re.compile(rf"{_LEGEND}|［＃|^底本：", re.MULTILINE)
_RULE = re.compile(r"-{20,}")
_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_READINGS_TRIED = 50


def is_aozora(head: Sequence[str]) -> bool:
    """Judged by a file's first lines."""
    return any(map(_SIGN.search, head)) or _has_ruby("\n".join(head))


def aozora_paragraphs(lines: Iterable[str], head: Sequence[str]) -> Iterator[str]:
    """The text without notes, ruby, legend or colophon. A heading comes as an empty string."""
    opening = "\n".join(head)
    # Where the legend gives 《》 to ruby, a title's brackets are written as notes.
    is_declared = _LEGEND in opening and "《》" in opening
    ruby = _ANY_RUBY if is_declared else _KANA_RUBY if _has_ruby(opening) else None
    in_legend = False
    for number, line in enumerate(lines):
        if line.startswith("底本："):
            return
        if _RULE.fullmatch(line) and (in_legend or number < 20):
            in_legend = not in_legend
            yield ""
        elif "見出し］" in line:
            yield ""
        elif line and not in_legend:
            yield _NOTES.sub(_noted_character, ruby.sub(r"\1", line) if ruby else line).strip()


def _has_ruby(text: str) -> bool:
    """大作《ひまわり》 has ruby's shape, so it takes a ｜, or kana that do read as their word."""
    if re.search(_MARKED_RUBY, text):
        return True
    if not (found := list(islice(_RUBY_OR_TITLE.finditer(text), _READINGS_TRIED))):
        return False
    tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS)
    for word, kana in (match.groups() for match in found):
        readings = ["".join(node.feature[7:8]) for node in tagger(word)]
        if any("".join(readings[i:]) == kana.translate(_TO_KATAKANA) for i in range(len(readings))):
            return True
    return False


def _noted_character(note: re.Match[str]) -> str:
    """After ※, a note gives a rare character by its JIS X 0213 position or its code point."""
    if not (note[1] and (position := _POSITION.search(note[2]))):
        return note[1] or ""
    plane, row, cell, code_point = position.groups()
    try:
        if code_point:
            return chr(int(code_point, 16))
        code = bytes([0xA0 + int(row), 0xA0 + int(cell)])
        return (b"\x8f" * (plane == "2") + code).decode("euc_jis_2004")
    except ValueError:  # no character has that position
        return note[1]
