"""The sentences of an exercise, without its question numbers, its speakers and its line breaks."""

import re
from collections.abc import Iterator

from connective.exercises.marks import CLOSE, ENCLOSED, LABEL, OPEN, QUESTION, SPACE
from connective.exercises.sheet import BLANK, LIST
from connective.japanese.sentences import ending_of, sentence_spans
from connective.japanese.words import tag

STOPS = tuple("。．.！!？?")

_NUMBER = re.compile(
    rf"(?:{QUESTION}[.．:：)）]?|{ENCLOSED}|{OPEN}{SPACE}*(?:{LABEL}|例|れい){SPACE}*{CLOSE}"
    rf"|\d{{1,2}}(?:[.．)）](?!\d)|\s|$)|(?:例|れい)\d?[:：)）]|[a-hａ-ｈ][.．)）])\s*"
)
_NAME = rf"(?:(?!{BLANK})[^\s。、：:「」]){{1,8}}"
_SPEAKER = re.compile(rf"(?:{_NAME}{SPACE}*[：:](?!\d)|{LABEL}{SPACE}+(?={BLANK}))\s*")
# The whole of a turn, as opposed to a quotation that a sentence goes on after.
_TURN = re.compile(
    rf"(?:^|(?<=[」。]))\s*(?:{_NAME}(?<![はがもにとてでをの]){SPACE}*)?「([^「」]+)」"
    rf"(?=\s*(?:$|(?:{_NAME}{SPACE}*)?「))"
)
_NEXT_SPEAKER = re.compile(rf"(?<=[。？！?!])\s*(?={_NAME}[：:](?!\d))")
_WRAPPED_FROM = 20  # characters
_STAND_IN = "某"  # for a blank, while sentences are told apart


def passages_in(text: str) -> Iterator[list[str]]:
    """Runs of sentences that belong together. A list, or a question's number, starts another."""
    passage: list[str] = []
    for line in _unwrapped(text):
        number = _NUMBER.match(line)
        # A blank that opens a numbered line goes on from the line above: ①雨だ。／②（　）、…
        goes_on = number and re.match(BLANK, line[number.end() :]) and passage
        if re.match(LIST, line) or (number and not goes_on):
            yield passage
            passage = []
        if not re.match(LIST, line):
            passage += _sentences_in(line)
    yield passage


def _unwrapped(text: str) -> Iterator[str]:
    """Lines, with those joined that a PDF broke off in mid-sentence."""
    whole = last = ""
    for line in filter(None, map(str.strip, text.split("\n"))):
        starts_anew = re.match(LIST, line) or _NUMBER.match(line) or _SPEAKER.match(line)
        if whole and (starts_anew or not _is_wrapped(last, line)):
            yield whole
            whole = ""
        whole, last = whole + line, line
    yield whole


def _is_wrapped(line: str, below: str) -> bool:
    if line[-1] in "。．.！!？?」』" or re.match(LIST, line) or _NUMBER.fullmatch(line):
        return False
    if (
        len(line) >= _WRAPPED_FROM
        or re.match(BLANK, line[-1])
        or below[0] in "、，。ぁぃぅぇぉっゃゅょん"
    ):
        return True
    if ending_of(line) == "unfinished":
        return True
    first = tag(line[-4:] + below[:4])  # a word, or a word and its particle, is cut in two
    ends = [sum(len(word.surface) for word in first[:count]) for count in range(len(first))]
    cut = len("".join(line[-4:].split()))
    return cut not in ends or first[ends.index(cut)].pos in ("助詞", "助動詞")


def _sentences_in(line: str) -> Iterator[str]:
    for part in _NEXT_SPEAKER.split(_without_lead_in(line)):
        for turn in _TURN.sub(r"\n\1\n", _without_lead_in(part)).split("\n"):
            for start, end in sentence_spans(re.sub(BLANK, _STAND_IN, turn)):
                yield from _apart_at_a_quotation(_without_lead_in(turn[start:end]))


def _without_lead_in(line: str) -> str:
    for pattern in _NUMBER, _NUMBER, _SPEAKER:  # 問1 (1) 田中：
        if found := pattern.match(line := line.strip()):
            line = line[found.end() :]
    return line


def _apart_at_a_quotation(sentence: str) -> list[str]:
    """A blank after a stop opens a sentence even in a quotation: 「雨だ。（　）、行く」と言う。"""
    return [part for part in re.split(rf"(?<=[。！？])\s*(?={BLANK})", sentence) if part]
