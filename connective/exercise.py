"""Read a pasted exercise: two sentences around a blank, and perhaps options after them.

問3　雨が降った。（　　）、試合は続いた。　1 だから　2 しかし　3 また
雨が降った。（だから・しかし）、試合は続いた。
"""

import re
from typing import NamedTuple

from connective.candidates import Candidates, parse_candidates
from connective.errors import TsunagiError
from connective.inventory import shipped_inventory
from connective.pairs import Pair
from connective.sentences import split_sentences
from connective.text import MAX_CHARACTERS, check_sentences

_MARK = r"[0-9０-９]{1,2}|[A-Za-zＡ-Ｚａ-ｚ]|[アイウエオカ]"
_CIRCLED = "[①-⑳⑴-⒇❶-❿Ⓐ-ⓩ㋐-㋕]"
_OPEN, _CLOSE = r"[（(［\[【〔｛{]", r"[）)］\]】〕｝}]"
_SPACE = r"[^\S\n]"
# Only where a sentence starts: the instructions above an exercise have a blank of their own.
_BLANK = re.compile(
    rf"(?:(?<=[。．.！!？?」』\n])|^){_SPACE}*+"
    rf"(?:{_OPEN}(?P<inside>[^（()）［\[\]］【】〔〕｛{{}}｝\n]{{0,120}}){_CLOSE}|[_＿]{{2,}}|[□○〇◯]+)"
    rf"{_SPACE}*+(?P<comma>[、，,､]?)"
)
_NOTHING = re.compile(rf"[\s_＿?？・…]*(?:{_MARK}|{_CIRCLED}|[あいうえお])?[\s_＿]*")
_OPTION_MARK = re.compile(
    rf"{_CIRCLED}|{_OPEN}(?:{_MARK}){_CLOSE}|[0-9０-９][.．)）:：、]?"
    rf"|(?<![A-Za-zァ-ヶ])(?:{_MARK})(?:[.．)）:：、\s]|(?=[ぁ-ゖ一-鿿]))"
)
_OPTIONS_HEADING = re.compile(r"^\W*(?:選択肢|語群|候補)")
_QUESTION_NUMBER = re.compile(
    rf"^(?:(?:問題?|[QＱ])\s*[0-9０-９]+[.．:：)）]?|{_CIRCLED}|{_OPEN}(?:{_MARK}){_CLOSE}"
    r"|[0-9０-９]{1,2}(?:[.．)）](?![0-9０-９])|\s))\s*"
)
_INSTRUCTIONS = ("に入", "には", "にあて", "に当て", "の中")  # （　）に入る言葉を選びなさい
_BRACKETS = re.compile(f"{_OPEN}|{_CLOSE}")
_FIRST_OPTION = re.compile(rf"\s+(?=[①❶]|{_OPEN}?[1１aAａＡア][.．)）\s])")


class Exercise(NamedTuple):
    first: str
    second: str
    options: tuple[str, ...]


def asked_pair(first: str, second: str = "", candidates: Candidates = None) -> Pair:
    """What a user typed, checked. `candidates` take the place of an exercise's options."""
    first, second, options = read_exercise(first, second) or (first, second, ())
    check_sentences(first, second)
    words = parse_candidates(candidates) or options
    return Pair(first, second, extra={"candidates": list(words)} if words else {})


def read_exercise(first: str, second: str = "") -> Exercise | None:
    """None for a plain pair. The text may be in one box, or run on into the second."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return None
    text = f"{first.strip()}\n{second.strip()}".strip()
    if len(text) > 2 * MAX_CHARACTERS:
        return None
    # Between two full boxes, a blank is at the joint and has its comma: ○○さん is a name.
    blanks, joint = _blanks(text), len(first.strip()) + 1
    if second.strip() and not _blanks(first.strip()):
        blanks = [(b, words) for b, words in blanks if b["comma"] and b.start() <= joint]
    if not blanks:
        return None
    if len(blanks) > 1:
        raise TsunagiError(
            f"This has {len(blanks)} blanks. Paste one question at a time.",
            f"空欄が{len(blanks)}個あります。一問ずつ貼り付けてください。",
        )
    [(blank, options)] = blanks
    before = split_sentences(text[: blank.start()].strip().splitlines()[-1])[-1]
    line, _, below = text[blank.end() :].strip().partition("\n")
    after, *beside = split_sentences(line)
    after, *unstopped = _FIRST_OPTION.split(after, maxsplit=1)
    options = options or _options(" ".join([*unstopped, *beside, below]))
    return Exercise(_QUESTION_NUMBER.sub("", before), after, options)


def _blanks(text: str) -> list[tuple[re.Match[str], tuple[str, ...]]]:
    """Each blank between two sentences, with the options written inside it."""
    found = []
    for blank in _BLANK.finditer(text):
        inside, rest = blank["inside"] or "", text[blank.end() :].lstrip()
        if not (text[: blank.start()].strip() and rest):
            continue
        if not _NOTHING.fullmatch(inside):
            if options := _options(inside):
                found.append((blank, options))
            continue
        # A bare (1) or [2] numbers a question or an option, or cites a source.
        is_a_number = inside and inside == inside.strip("_＿ \u3000") and not blank["comma"]
        if not is_a_number and not rest.startswith(_INSTRUCTIONS):
            found.append((blank, ()))
    return found


def _options(text: str) -> tuple[str, ...]:
    """Nothing, unless it is a list of short words and one of them is a known connective."""
    unmarked = _BRACKETS.sub(" ", _OPTION_MARK.sub(" ", _OPTIONS_HEADING.sub("", text)))
    try:
        words = parse_candidates(re.sub("[:：]", " ", unmarked))
    except TsunagiError:
        return ()
    is_list = len(words) > 1 and max(map(len, words)) <= 12
    return words if is_list and any(word in shipped_inventory() for word in words) else ()
