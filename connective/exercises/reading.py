"""Read a pasted exercise into a question for each of its blanks.

問3　雨が降った。（　　）、試合は続いた。　1 だから　2 しかし　3 また
雨が降っていた（ので・のに）、試合は続いた。

An answer from outside the printed options is worse than none, so a text with options that can't
be read is refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from connective.errors import TsunagiError
from connective.exercises.matching import options_for_each_blank
from connective.exercises.options import is_connective, is_like_a_connective
from connective.exercises.passage import STOPS, passages_in
from connective.exercises.ruby import without_loose_furigana
from connective.exercises.sheet import BLANK, Sheet
from connective.exercises.unread import not_read, unread_options
from connective.formats.tables.rows import Row
from connective.inventories.candidates import Candidates, parse_candidates
from connective.japanese.furigana import without_furigana
from connective.japanese.sentences import ending_of
from connective.japanese.text import MAX_CHARACTERS, check_sentences, is_whole, plain
from connective.japanese.words import tag
from connective.pairs.pair import Pair, parse_pair

MAX_BLANKS = 30
MAX_EXERCISE_CHARACTERS = 2 * MAX_CHARACTERS

_OTHER_BLANK = "…"  # stands for it in the text around the one that is asked
_EARLIER_SENTENCES = 3

_COMMAS = "、，,､ 　"
_INVISIBLE = re.compile("[\\u200b-\\u200f\\u2060\\ufeff]")
_FRAME = re.compile("[┌└├┏┗╭╰][─━]*|[─━]*[┐┘┤┓┛╮╯]|[│┃]")  # of the box around a word bank


@dataclass(frozen=True)
class Question:
    first: str  # the sentence before the blank, or the part of its own sentence that is
    second: str
    options: tuple[str, ...] = ()
    label: str = ""  # as printed, or the blank's number where there are several
    is_inside: bool = False  # the blank is inside one sentence, and not between two
    earlier: str = ""  # the sentences before `first`

    @property
    def context(self) -> str:
        """All that the model reads before the blank."""
        return self.earlier + self.first

    @property
    def pair(self) -> Pair:
        extra = {"candidates": list(self.options)} if self.options else {}
        return Pair(self.first, self.second, extra=extra)


def typed_pair(first: str, second: str = "", candidates: Candidates = None) -> Pair:
    """What a user typed, checked. An exercise comes back whole in `first`, with no `second`."""
    words = parse_candidates(candidates)
    extra = {"candidates": list(words)} if words else {}
    if not read_exercise(first, second, words):
        check_sentences(first, second)
        return Pair(first, second, extra=extra)
    return Pair(_exercise_in(first, second), "", extra=extra)


def parse_pair_or_exercise(row: Row | TsunagiError) -> Pair:
    """For a file's or a batch's rows, where an exercise has no second sentence."""
    if isinstance(row, TsunagiError) or row.get("second"):
        return parse_pair(row)
    if not read_exercise(row.get("first", ""), "", row.get("candidates")):
        return parse_pair(row)  # which names what is wrong
    extra = {key: row[key] for key in row if key not in ("first", "second")}
    return Pair(row["first"], "", extra=extra)


def questions_in(exercise: Pair, candidates: Candidates = None) -> list[Question]:
    questions = read_exercise(exercise.first, "", exercise.candidates or candidates)
    if not questions:
        check_sentences(exercise.first, exercise.second)  # which says that `second` is empty
    return questions


def read_exercise(first: str, second: str = "", candidates: Candidates = None) -> list[Question]:
    """Empty for a plain pair. The text may be in one box, or run on into the second.

    `candidates` serve a blank that has no options of its own.
    """
    if not (isinstance(first, str) and isinstance(second, str)) or not first.strip():
        return []
    if len(first) + len(second) > MAX_EXERCISE_CHARACTERS or not is_whole(first + second):
        check_sentences(first, second)  # which names the cause
    sheet = Sheet.of(_exercise_in(first, second), is_wanted=True)
    if not sheet.blanks and _offers_connectives(sheet):
        raise TsunagiError(
            "This has options, but no blank was found. Mark it with （　）.",
            "選択肢はありますが、空欄が見つかりません。空欄を（　）で示してください。",
        )
    if not sheet.blanks:
        return []
    if len(sheet.blanks) > MAX_BLANKS:
        raise TsunagiError(
            f"This has {len(sheet.blanks)} blanks; the limit is {MAX_BLANKS}.",
            f"空欄が{len(sheet.blanks)}個あります。上限は{MAX_BLANKS}個です。",
        )
    return list(_questions(sheet, parse_candidates(candidates), plain(first + second)))


def _clean(text: str) -> str:
    text = _FRAME.sub(" ", _INVISIBLE.sub("", "\n".join(text.splitlines())))
    return without_loose_furigana(without_furigana(text)).strip()


def _exercise_in(first: str, second: str) -> str:
    """The text of one box or of both, or "" if they are a plain pair.

    The second box is left out if the first holds a whole exercise: it is then an old text.
    """
    first, second = _clean(first), _clean(second)
    if not second:
        return first
    alone = Sheet.of(first, is_wanted=False)
    is_whole_exercise = alone.blanks and not re.search(rf"{BLANK}[{_COMMAS}]*$", alone.text)
    if is_whole_exercise and alone.has_options:
        return first
    both = Sheet.of(text := f"{first}\n{second}", is_wanted=False)
    if _offers_connectives(both) and not (both.blanks or alone.lists):
        return f"{first}\n（　）{second}"  # the boxes meet at the blank
    if both.lists and (both.blanks or _offers_connectives(both)):
        return text
    if is_whole_exercise:
        return first if re.search(rf"[。．！？!?」「：:\n]\s*{BLANK}", alone.text) else ""
    # With no options, a blank further into the second box is a part of a plain sentence.
    opens_the_second = re.match(rf"{BLANK}(?![はがをのに])", Sheet.of(second, is_wanted=False).text)
    return text if alone.blanks or opens_the_second else ""


def _offers_connectives(sheet: Sheet) -> bool:
    lists = sheet.lists.values()
    return any(each.marks and sum(map(is_connective, each.words)) > 1 for each in lists)


def _questions(sheet: Sheet, candidates: tuple[str, ...], printed: str) -> Iterator[Question]:
    options, blanks = options_for_each_blank(sheet), sheet.blanks
    # Candidates stand in for unread options only if they are those options, and no old text.
    are_printed = candidates and all(word in printed for word in candidates)
    if (unread := unread_options(sheet, options)) and not are_printed:
        raise not_read(unread)
    numbers = {mark: str(n) if len(blanks) > 1 else "" for n, mark in enumerate(blanks, 1)}
    for passage in passages_in(sheet.text):
        for at, sentence in enumerate(passage):
            for mark in re.findall(BLANK, sentence):
                words = candidates if unread else options[mark] or candidates
                label = blanks[mark].label or numbers[mark]
                before, _, after = sentence.partition(mark)
                earlier = [_without_blanks(each) for each in passage[:at]]
                yield _question(earlier, _without_blanks(before), after, words, label)


def _question(
    earlier: list[str], before: str, after: str, options: tuple[str, ...], label: str
) -> Question:
    after = re.sub(BLANK, _OTHER_BLANK, after).strip()
    opens_a_sentence = not before.strip("「『…‥―→⇒・ 　") and earlier
    if opens_a_sentence and (not options or any(map(is_like_a_connective, options))):
        *earlier, before = earlier
    elif not _is_a_sentence_without_its_stop(before, options):
        if not options:
            shown = f"{before[-10:]}（　）{after[:10]}"
            raise TsunagiError(
                f"The blank in {shown} isn't between two sentences, so it needs options. "
                "Add them, as in: 1 ので 2 のに",
                f"「{shown}」の空欄は二つの文の間にないため、選択肢が必要です。"
                "「1 ので 2 のに」のように書き足してください。",
            )
        check_sentences(before + after, before + after)
        return Question(before, after, options, label, True, _context(earlier))
    first, second = before.rstrip(_COMMAS), after.lstrip(_COMMAS)
    check_sentences(first, second)
    return Question(first, second, options, label, False, _context(earlier))


def _context(earlier: list[str]) -> str:
    """The nearest whole sentences. A title or a name above them would only mislead."""
    nearest = reversed(earlier[-_EARLIER_SENTENCES:])
    return "".join(reversed(list(takewhile(lambda each: each.endswith(STOPS), nearest))))


def _without_blanks(text: str) -> str:
    return re.sub(BLANK, _OTHER_BLANK, re.sub(rf"^{BLANK}[{_COMMAS}]*(?=.)", "", text)).strip()


def _is_a_sentence_without_its_stop(text: str, options: tuple[str, ...]) -> bool:
    """雨が降った（　）、… is two sentences for しかし, and one for のに or が."""
    opening = sum(is_connective(word) and not _can_close_a_clause(word) for word in options)
    return ending_of(text.rstrip(_COMMAS)) == "predicate" and 2 * opening >= len(options)


def _can_close_a_clause(word: str) -> bool:
    return tag(f"行った{word}、")[2].subtype == "接続助詞"
