"""Notice text that looks like options but was not read as any."""

import re
from collections.abc import Iterator

from connective.errors import TsunagiError
from connective.exercises.marks import SERIES, label_of
from connective.exercises.options import Options, is_connective
from connective.exercises.passage import STOPS
from connective.exercises.sheet import BLANK, Sheet

_QUOTED_CHARACTERS = 40


def unread_options(sheet: Sheet, options: dict[str, tuple[str, ...]]) -> str:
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
        is_prose = line.endswith((*STOPS, "」")) and "、" in line
        if (lacks_options or above) and not is_prose and connectives > (not above):
            return line
        if lacks_options and line:
            rest = [line, *(each for each in lines[at + 1 : at + 3] if not re.search(BLANK, each))]
            is_below = any(re.search(BLANK, each) for each in lines[: at + 1])
            if is_below and (_starts_a_list(" ".join(rest)) or _is_a_glossed_column(rest)):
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


def _is_a_glossed_column(lines: list[str]) -> bool:
    """Each line is a connective and a few words about it: だから so."""
    heads = (re.match(r"\W*([ぁ-ゖ一-鿿]+)[^、。]*$", line) for line in lines[:2])
    return sum(bool(head and is_connective(head[1])) for head in heads) == 2


def not_read(text: str) -> TsunagiError:
    shown = text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
    return TsunagiError(
        f'"{shown}" looks like options, but can\'t be read as a list of words. '
        "Write them as in 1 だから 2 しかし, or give them as candidates.",
        f"「{shown}」は選択肢のようですが、語のリストとして読めません。"
        "「1 だから 2 しかし」のように書き直すか、候補に入力してください。",
    )
