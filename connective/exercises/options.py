"""Find the lists of options in an exercise: marked ones, and bare ones such as a word bank."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from connective.exercises.marks import CLOSE, LABEL, OPEN, QUESTION, SERIES, SPACE, Series, label_of
from connective.inventories.inventory import MAX_WORD_CHARACTERS, shipped_inventory
from connective.japanese.furigana import KANJI
from connective.japanese.text import fold

_LETTER = f"[ぁ-ゖァ-ヺーｦ-ﾟ{KANJI}\u3099\u309a]"
_WORD = f"{_LETTER}{{1,{MAX_WORD_CHARACTERS}}}+"
_SEPARATORS = "、,，､/／・･|｜;；"
_BULLETS = "□■○●◯◇◆☐•*＊※‐－-"
_TILDES = "〜～~"  # as in 〜のに
_BETWEEN_PARTS = rf"(?:{SPACE}*+[/／・･―—－‐→…-]++{SPACE}*+|{SPACE}++)"
_APART = rf"(?:[{_SEPARATORS}「」{_BULLETS}]|(?<!{_LETTER})[{_TILDES}]|{SPACE})"
_TITLE = rf"{OPEN}?(?:選択肢|語群|候補|語句|ことば|言葉)(?:{CLOSE}[:：]?|[:：\s])"
_BARE_WORDS = rf"{_APART}*+{_WORD}(?:{_APART}++{_WORD})++{_APART}*+"
_COLUMN = rf"{_APART}*+{_WORD}{_APART}*+(?:\n{_APART}*+{_WORD}{_APART}*+$)++"
_BARE_LIST = re.compile(
    rf"(?P<title>{_TITLE})\s*+{OPEN}?(?P<titled>{_BARE_WORDS}|{_COLUMN}){CLOSE}?(?={SPACE}*$)"
    rf"|{OPEN}(?P<boxed>{_BARE_WORDS}){CLOSE}(?={SPACE}*$)"
    rf"|(?:^(?:{SPACE}*+(?:{OPEN}?{LABEL}{CLOSE}?|{QUESTION})[.．:：\s])?|(?<=[。．！？!?]))"
    rf"(?P<lines>{_BARE_WORDS}$(?:\n{_BARE_WORDS}$)*+)"
    rf"|^(?P<column>{_COLUMN})",
    re.MULTILINE,
)
_LIKE_A_CONNECTIVE = re.compile(
    "[そこ][れのう].+[ぁ-ゖ]$|だ?と(?:すると|すれば|したら|なると|いう)|かと"
)
_LONGEST_BARE_WORD = 9  # characters. A longer one is a phrase of a sentence with spaces in it.
_HEADING = re.compile(
    rf"(?:^|(?<=[。．！？!?\s]))({QUESTION}|{OPEN}{SPACE}*{LABEL}{SPACE}*{CLOSE}|{LABEL}{CLOSE}?)"
    rf"[.．:：…]?\s*{OPEN}?{SPACE}*\Z|(?:{_TITLE}\s*)?{OPEN}?{SPACE}*\Z"
)
_HEADING_REACH = 16  # characters
_END_OF_BOX = re.compile(rf"[{_SEPARATORS}」]*+(?:{SPACE}*+{CLOSE})?")


class Options(NamedTuple):
    start: int  # in the text
    end: int
    words: tuple[str, ...]
    marks: str = ""  # one for each word
    label: str = ""  # of the blank that they are printed for


def is_connective(word: str) -> bool:
    return fold(word) in shipped_inventory()


def is_like_a_connective(word: str) -> bool:
    """Those that the inventory lacks mostly point back, as それにしては and とすると do."""
    return is_connective(word) or bool(_LIKE_A_CONNECTIVE.match(word))


def options_inside(text: str) -> tuple[str, ...]:
    """What a blank's brackets hold, if it is a list and nothing more: ので・のに."""
    text = text.replace("or", "・")
    for found in marked_lists(text):
        if not (text[: found.start] + text[found.end :]).strip():
            return found.words
    return _distinct(re.findall(_WORD, text)) if re.fullmatch(_BARE_WORDS, text) else ()


def marked_lists(text: str) -> list[Options]:
    """1 だから 2 しかし, with whatever heads each list. In two columns, 3 may come before 2."""
    found = [each for series in SERIES for each in _marked_by(series, text)]
    lists: list[Options] = []
    for each in sorted(found, key=lambda each: (each.start, each.start < each.end, -each.end)):
        after = lists[-1].end if lists else 0
        if each.start == each.end:
            lists.append(each._replace(start=after, end=after))
        elif each.start >= after:
            lists.append(_with_heading(each, text, after))
    return lists


def _marked_by(series: Series, text: str) -> Iterator[Options]:
    run: list[re.Match[str]] = []
    for item in [*_item(series).finditer(text), None]:
        if run and not (item and _goes_on(run, item, text)):
            yield from _whole_list(run, series)
            run = []
        if item and (run or label_of(item["mark"]) == series.marks[0]):
            run.append(item)


@cache
def _item(series: Series) -> re.Pattern[str]:
    """A mark and its word, which may have spaces in it as in a book for beginners."""
    mark = series.pattern
    part = f"(?:(?!{mark}){_LETTER}){{1,{MAX_WORD_CHARACTERS}}}+"
    ends = rf"[{_SEPARATORS}」\s]*+(?:{mark}|{CLOSE})|[{_SEPARATORS}」]*+{SPACE}*+(?:$|{OPEN}\d+点)"
    return re.compile(
        rf"(?P<mark>{mark})\s?{SPACE}*+「?[{_TILDES}]?"
        rf"(?P<word>{part}(?:{_BETWEEN_PARTS}{part}){{0,3}}(?={ends})"
        rf"|{part}(?={SPACE}++(?:{OPEN}|{LABEL}|{QUESTION}|正解|答)))",
        re.MULTILINE,
    )


def _goes_on(run: list[re.Match[str]], item: re.Match[str], text: str) -> bool:
    is_next = not text[run[-1].end() : item.start()].strip(f"{_SEPARATORS}」 　\t\n")
    return is_next and all(label_of(item["mark"]) != label_of(each["mark"]) for each in run)


def _whole_list(run: list[re.Match[str]], series: Series) -> Iterator[Options]:
    """Nothing if a mark is missing, for then an option is."""
    printed = {label_of(item["mark"]): item["word"] for item in run}
    marks, start, end = series.marks[: len(run)], run[0].start(), run[-1].end()
    if len(run) < 2 or printed.keys() != set(marks):
        return
    rows = [re.split(_BETWEEN_PARTS, printed[mark]) for mark in marks]
    parts = [part for row in rows for part in row]
    if len(set(map(len, rows))) == 1 and 2 * sum(map(is_connective, parts)) >= len(parts):
        # Each option may name a word for every blank in turn: 1 しかし／だから 2 また／つまり
        first, *others = (_distinct(column) for column in zip(*rows, strict=True))
        yield Options(start, end, first, marks)
        yield from (Options(end, end, words) for words in others)
    elif all(re.fullmatch(_WORD, "".join(word.split())) for word in printed.values()):
        yield Options(start, end, _distinct(map("".join, rows)), marks)


def bare_lists(text: str, *, only_if_plain: bool = False) -> list[Options]:
    """Words with no marks, on lines of their own or after the last sentence of a line.

    A line of a book with spaces between its words looks much the same, hence `only_if_plain`.
    """
    lists: list[Options] = []
    for found in _BARE_LIST.finditer(text):
        kind = str(found.lastgroup)
        words = _distinct(re.findall(_WORD, found[kind]))
        known = sum(map(is_like_a_connective, words))
        could_be = all(is_connective(word) or _could_be_an_option(word) for word in words)
        is_set_off = kind == "boxed" or not text[found.end() :].strip()
        is_set_off = is_set_off or bool(re.search("[・･/／|｜]", found[kind]))
        is_plain = found["title"] or known == len(words) or (kind == "boxed" and could_be)
        is_likely = 2 * known > len(words) or (could_be and is_set_off)
        if len(words) > 1 and (is_plain or (is_likely and not only_if_plain)):
            start = found.start(kind) if kind == "lines" else found.start()
            options = Options(start, found.end(), words)
            lists.append(_with_heading(options, text, lists[-1].end if lists else 0))
    return lists


def _could_be_an_option(word: str) -> bool:
    return len(word) <= _LONGEST_BARE_WORD and bool(re.search("[ぁ-ゖ]$", word))


def _with_heading(options: Options, text: str, after: int) -> Options:
    """With the label or title before the list, and the brackets around it."""
    heading = _HEADING.search(text, max(after, options.start - _HEADING_REACH), options.start)
    closing = _END_OF_BOX.match(text, options.end)
    assert heading and closing  # both match the empty string
    label = label_of(heading[1] or "")
    return options._replace(start=heading.start(), end=closing.end(), label=label)


def _distinct(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(fold, words)))
