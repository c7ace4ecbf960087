"""Read a pasted exercise: two sentences around a blank, and perhaps its options.

問3　雨が降った。（　　）、試合は続いた。　1 だから　2 しかし　3 また
雨が降った。（だから・しかし）、試合は続いた。
"""

import re
from typing import NamedTuple

from connective.errors import TsunagiError
from connective.exercises.options import find_options
from connective.inventories.candidates import Candidates, parse_candidates
from connective.japanese.sentences import sentence_spans, split_sentences
from connective.japanese.text import MAX_CHARACTERS, check_sentences
from connective.japanese.words import tag
from connective.pairs.pair import Pair

_MARK = r"[0-9０-９]{1,2}|[A-Za-zＡ-Ｚａ-ｚ]|[アイウエオカあいうえお]|[①-⑳⑴-⒇❶-❿Ⓐ-ⓩ㋐-㋕]"
_OPEN, _CLOSE = r"[（(［\[【〔｛{]", r"[）)］\]】〕｝}]"
_SPACE = r"[^\S\n]"
_SPEAKER = r"(?:[^\s。：:「」（(]{1,6}[：:]|[^\s。「」（(]{0,6}(?=「))"
# Only where a sentence starts: the instructions above an exercise have a blank of their own.
_BLANK = re.compile(
    rf"(?<=[。．.！!？?」』\n]){_SPACE}*+(?:{_SPEAKER}{_SPACE}*+「?)?"
    rf"(?P<blank>{_OPEN}(?P<inside>[^（()）［\[\]］【】〔〕｛{{}}｝\n]{{0,120}}){_CLOSE}"
    rf"|[_＿]{{2,}}|[□○〇◯]+){_SPACE}*+(?P<comma>[、，,､]?)"
    r"(?!に入|には|にあて|に当て|の中|\s*$)"  # （　）に入る言葉を選びなさい
)
_NOTHING = re.compile(rf"[\s_＿?？・…]*+(?P<mark>{_MARK})?[\s_＿]*")
_LEAD_IN = re.compile(
    rf"^(?:(?:問題?|[QＱ])\s*[0-9０-９]+[.．:：)）]?|[①-⑳]|{_OPEN}(?:{_MARK}){_CLOSE}"
    rf"|[0-9０-９]{{1,2}}(?:[.．)）](?![0-9０-９])|\s))?\s*(?:[^\s\d。：:「」]{{1,6}}[：:])?\s*"
)
_QUOTED = re.compile(r"(?:^|(?<=」))[^\s。「」]{0,6}「([^「」]+)」$")
_WRAPPED_FROM = 20  # characters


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
    first, second = first.strip(), second.strip()
    text = f"{first}\n{second}".strip()
    if not first or len(text) > 2 * MAX_CHARACTERS or not (blank := _blank_in(text, first)):
        return None
    rest = text[blank.end() :]
    beside = find_options(rest)
    options = find_options(blank["inside"] or "") or beside
    line = rest[: beside.start if beside else None].strip()
    line = "".join(_until_unwrapped(line.splitlines()))
    after = [line[start:end] for start, end in sentence_spans(line)]
    if not after:
        return None
    spoken = after[0].partition("」")[0] if "「" in blank[0] else after[0]
    return Exercise(
        _sentence_before(text[: blank.start()]),
        spoken.rstrip("（(［[【 \u3000"),
        options.words if options else (),
    )


def _blank_in(text: str, first_box: str) -> re.Match[str] | None:
    sure, possible = [], []
    for blank in _BLANK.finditer(text):
        inside = blank["inside"] or ""
        if not (nothing := _NOTHING.fullmatch(inside)):
            sure += [blank] * bool(find_options(inside))
        elif blank.start() > len(first_box) + 1:
            continue  # inside the second box, which then holds a plain sentence
        elif blank["comma"] or inside != (nothing["mark"] or ""):
            sure.append(blank)
        elif text == first_box or find_options(text[blank.end() :]):
            # Elsewhere it is a name (○○さん), code (__init__), or a number or citation: (1), [2].
            possible += [blank] * (text[blank.start() - 1] != "\n" or not nothing["mark"])
    if len(sure) > 1:
        raise TsunagiError(
            f"This has {len(sure)} blanks. Paste one question at a time.",
            f"空欄が{len(sure)}個あります。一問ずつ貼り付けてください。",
        )
    return next(iter(sure or possible), None)


def _sentence_before(text: str) -> str:
    *above, line = text.strip().splitlines()
    while above and _is_wrapped(above[-1]):
        line = above.pop().strip() + line.strip()
    line = _LEAD_IN.sub("", line.strip())
    if quoted := _QUOTED.search(line):
        line = quoted[1]
    return _LEAD_IN.sub("", next(reversed(split_sentences(line)), ""))


def _until_unwrapped(lines: list[str]) -> list[str]:
    ends = (number for number, line in enumerate(lines, 1) if not _is_wrapped(line))
    return [line.strip() for line in lines[: next(ends, None)]]


def _is_wrapped(line: str) -> bool:
    """Whether it breaks off in mid-sentence, as lines copied from a PDF do."""
    line = line.strip()
    if not line or line.endswith((*"。．.！!？?」』", "なさい", "ください")):
        return False
    return len(line) >= _WRAPPED_FROM or line.endswith("、") or tag(line)[-1].pos == "助詞"
