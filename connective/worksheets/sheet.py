"""A worksheet as it is printed: what the HTML and the Word file both show."""

from collections.abc import Sequence
from typing import NamedTuple

from connective.errors import Message
from connective.inventories.notes import Level, contrast_of, note_on
from connective.inventories.objections import grammar_against
from connective.japanese.readings import Ruby, with_readings
from connective.worksheets.questions import Question

GAP = "（　　　　）"
ANSWER = "正解："
INSTRUCTION = Message(
    "Choose the one option that fits each blank.", "（　　）に入るものを、一つ選んでください。"
)
KEY_TITLE = Message("Answer key", "解答と解説")
KEY_CAVEAT = Message(
    "Each answer is the author's own word. The notes are model-written.",
    "正解は元の文章の語です。解説はモデルが書いたものです。",
)


class Reason(NamedTuple):
    option: int  # from 1
    en: str
    ja: list[Ruby]


class Item(NamedTuple):
    before: list[Ruby]
    after: list[Ruby]
    options: list[list[Ruby]]
    key: int  # from 1
    reasons: list[Reason]  # the answer's first


class Sheet(NamedTuple):
    title: str
    items: list[Item]

    @classmethod
    def of(
        cls, questions: Sequence[Question], name: str, level: Level | None, furigana: bool
    ) -> "Sheet":
        title = " ".join(filter(None, ["つなぎの言葉", level, name and f"（{name}）"]))
        return cls(title, [_item(question, furigana) for question in questions])


def _item(question: Question, furigana: bool) -> Item:
    def printed(text: str, before: str = "", after: str = "") -> list[Ruby]:
        return with_readings(text, before, after) if furigana else [Ruby(text)]

    blank = question.blank
    reasons = [
        Reason(question.options.index(word) + 1, why.en, printed(why.ja))
        for word in (blank.answer, *question.distractors)
        for why in [_why(word, question)]
    ]
    options = [printed(blank.printed(w), blank.before, blank.after) for w in question.options]
    answer = blank.printed(blank.answer)
    before, after = printed(blank.before, after=answer), printed(blank.after, before=answer)
    return Item(before, after, options, question.key, reasons)


def _why(word: str, question: Question) -> Message:
    """The grammar against a distractor, or how it differs from the answer, or what a word does."""
    blank, pair, is_link = question.blank, question.blank.pair, question.blank.is_link
    objection = grammar_against(word, pair.first, pair.second, is_link=is_link)
    if objection and word != blank.answer:
        return objection
    if contrast := contrast_of(word, blank.answer, is_link=is_link):
        return contrast.difference
    note = note_on(blank.written if word == blank.answer else word, is_link=is_link)
    assert note  # or it would have no level, and wouldn't be offered
    first, *others = map(note.meaning, note.senses_in(pair.first, pair.second))
    return Message(
        " Or: ".join(each.en for each in (first, *others)),
        "また、".join(each.ja for each in (first, *others)),
    )
