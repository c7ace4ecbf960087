"""Read a pasted exercise into a question for each of its blanks.

問3　雨が降った。（　　）、試合は続いた。　1 だから　2 しかし　3 また
雨が降っていた（ので・のに）、試合は続いた。

An answer from outside the printed options is worse than none, so a text with options that can't
be read is refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from connective.errors import TsunagiError
from connective.exercises.marks import SERIES, label_of
from connective.exercises.options import Options, is_connective, is_like_a_connective
from connective.exercises.passage import passages_in
from connective.exercises.ruby import without_loose_furigana
from connective.exercises.sheet import BLANK, LIST, Sheet
from connective.formats.tables.rows import Row
from connective.inventories.candidates import Candidates, parse_candidates
from connective.japanese.furigana import without_furigana
from connective.japanese.sentences import ending_of
from connective.japanese.text import MAX_CHARACTERS, check_sentences, is_whole, plain
from connective.japanese.words import tag
from connective.pairs.pair import Pair, parse_pair

MAX_BLANKS = 30
MAX_EXERCISE_CHARACTERS = 2 * MAX_CHARACTERS
OTHER_BLANK = "…"
_EARLIER_SENTENCES = 3

_COMMAS = "、，,､ 　"
_STOPS = tuple("。．.！!？?")
_INVISIBLE = re.compile("[\\u200b-\\u200f\\u2060\\ufeff]")
_FRAME = re.compile("[┌└├┏┗╭╰][─━]*|[─━]*[┐┘┤┓┛╮╯]|[│┃]")  # of the box around a word bank
_QUOTED_CHARACTERS = 40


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
    options, blanks = _options_for_each_blank(sheet), sheet.blanks
    # Candidates stand in for unread options only if they are those options, and no old text.
    are_printed = candidates and all(word in printed for word in candidates)
    if (unread := _unread_options(sheet, options)) and not are_printed:
        raise _not_read(unread)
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
    after = re.sub(BLANK, OTHER_BLANK, after).strip()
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
    return "".join(reversed(list(takewhile(lambda each: each.endswith(_STOPS), nearest))))


def _without_blanks(text: str) -> str:
    return re.sub(BLANK, OTHER_BLANK, re.sub(rf"^{BLANK}[{_COMMAS}]*(?=.)", "", text)).strip()


def _is_a_sentence_without_its_stop(text: str, options: tuple[str, ...]) -> bool:
    """雨が降った（　）、… is two sentences for しかし, and one for のに or が."""
    opening = sum(is_connective(word) and not _can_close_a_clause(word) for word in options)
    return ending_of(text.rstrip(_COMMAS)) == "predicate" and 2 * opening >= len(options)


def _can_close_a_clause(word: str) -> bool:
    return tag(f"行った{word}、")[2].subtype == "接続助詞"


def _options_for_each_blank(sheet: Sheet) -> dict[str, tuple[str, ...]]:
    """Its own, those printed under its label, or else those that stand nearest to it."""
    options = {mark: blank.options for mark, blank in sheet.blanks.items()}
    labels = [blank.label for blank in sheet.blanks.values()]
    if len(sheet.lists) > 1 and all(list(each.marks) == labels for each in sheet.lists.values()):
        # Each list is one option, with a word for every blank: ア　A しかし　B だから
        columns = zip_longest(*(each.words for each in sheet.lists.values()))
        words = (tuple(dict.fromkeys(filter(None, column))) for column in columns)
        if {each.label for each in sheet.lists.values()}.isdisjoint(labels):
            return options | dict(zip(options, words, strict=False))
    lists: dict[str, Options] = {}
    for mark, each in sheet.lists.items():
        if each.label and labels.count(each.label) == 1:
            options[list(options)[labels.index(each.label)]] = each.words
        else:
            lists[mark] = each
    waiting = [mark for mark in options if not options[mark]]
    order = "".join(c for c in sheet.text if c in lists or c in waiting)
    comes_first = order[:1] in lists
    group = f"{LIST}+{BLANK}*" if comes_first else f"{BLANK}+{LIST}*"
    for run in re.findall(group, order):
        its_blanks, its_lists = re.findall(BLANK, run), re.findall(LIST, run)
        if len(its_lists) == 1:  # a word bank
            its_lists *= len(its_blanks)
        if its_lists and len(its_lists) != len(its_blanks):
            raise TsunagiError(
                f"Can't tell which of the {len(lists)} lists of options is for which blank. "
                "Paste one question at a time.",
                f"{len(lists)}組の選択肢がどの空欄のものか分かりません。一問ずつ貼り付けてください。",
            )
        options |= {b: lists[each].words for b, each in zip(its_blanks, its_lists, strict=False)}
    return options


def _unread_options(sheet: Sheet, options: dict[str, tuple[str, ...]]) -> str:
    """A line that is left over and looks like options, or like the rest of a list."""
    lacks_options = not all(options.values())
    lines = [line.strip() for line in sheet.text.split("\n") if line.strip()]
    for at, line in enumerate(lines):
        if re.search(BLANK, line):  # only what follows the blank's own sentence
            line = re.split(rf"{BLANK}[^。．！？]*[。．！？]?", line)[-1].strip()
        above = sheet.lists.get(lines[at - 1]) if at else None
        opens_a_question = re.match(rf"{BLANK}|\S{{1,6}}[:：「]", "".join(lines[at + 1 : at + 2]))
        if above and line == lines[at] and _goes_on_from(above, line) and not opens_a_question:
            return line
        connectives = sum(map(is_connective, re.findall(r"[ぁ-ゖ一-鿿]+", line)))
        is_prose = line.endswith((*_STOPS, "」")) and "、" in line
        if (lacks_options or above) and not is_prose and connectives > (not above):
            return line
        if lacks_options and line:
            rest = [line, *(each for each in lines[at + 1 : at + 3] if not re.search(BLANK, each))]
            is_below = any(re.search(BLANK, each) for each in lines[: at + 1])
            if is_below and _starts_a_list(" ".join(rest)):
                return " ".join(rest)
    return ""


def _marks_in(line: str) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """For each series: its marks in order, and where in the line each that it has stands."""
    for series in SERIES:
        found = re.finditer(rf"(?<![^\s。])(?:{series.pattern})", line)
        yield series.marks, [(each.start(), label_of(each[0])) for each in found]


def _goes_on_from(above: Options, line: str) -> bool:
    following = len(above.words)
    return any(found[:1] == [(0, marks[following:][:1])] for marks, found in _marks_in(line))


def _starts_a_list(line: str) -> bool:
    return any(
        len(found) > 1 and found[0][1] == marks[0] != found[1][1]
        for marks, found in _marks_in(line)
    )


def _not_read(text: str) -> TsunagiError:
    shown = text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
    return TsunagiError(
        f'"{shown}" looks like options, but can\'t be read as a list of words. '
        "Write them as in 1 だから 2 しかし, or give them as candidates.",
        f"「{shown}」は選択肢のようですが、語のリストとして読めません。"
        "「1 だから 2 しかし」のように書き直すか、候補に入力してください。",
    )
