"""Which blanks become questions, and with which options. A doubtful one is left out."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row
from connective.inventories.notes import contrast_of
from connective.pairs.pair import digest
from connective.worksheets.blanks import Blank, difficulty_of
from connective.worksheets.distractors import WORDS_NEEDED

if TYPE_CHECKING:
    from connective.inference.result import Prediction

_AGREEMENT = 0.4  # the least probability of the answer's relation
_MOST_BARS = 10  # the answer must be among this many
# How many times as likely as a distractor the answer must be, and its relation as the other's.
_WORD_MARGIN, _RELATION_MARGIN = 20, 10


@dataclass(frozen=True)
class Question:
    blank: Blank
    options: tuple[str, ...]

    @property
    def key(self) -> int:
        """The answer's number, from 1."""
        return self.options.index(self.blank.answer) + 1

    @property
    def distractors(self) -> list[str]:
        return [word for word in self.options if word != self.blank.answer]

    def as_row(self, number: int) -> Row:
        details = {"candidates": list(self.options), "line": self.blank.line}
        return self.blank.pair.as_row() | details | {"tsunagi_question": number}


def questions_from(blanks: Sequence[Blank], predictions: Iterable["Prediction"]) -> list[Question]:
    """`predictions` are those for the blanks' pairs, over the whole inventory."""
    questions, used = [], Counter[str]()
    for blank, prediction in zip(blanks, predictions, strict=True):
        if _agrees(blank, prediction) and (distractors := _distractors(blank, prediction, used)):
            used.update(distractors)
            questions.append(Question(blank, (blank.answer, *distractors)))
    if not questions:
        raise TsunagiError(
            "No blank in this text has exactly one answer among four options. "
            "Try a longer text, or a harder level.",
            "四択で答えが一つに決まる空欄を作れませんでした。"
            "もっと長い文章か、上のレベルで試してください。",
        )
    return _shuffled(_without_give_aways(questions))


def _without_give_aways(questions: Sequence[Question]) -> list[Question]:
    """A link isn't asked about where a question on a connective prints its sentence whole."""
    printed = {s for each in questions if not each.blank.is_link for s in each.blank.sentences}
    return [q for q in questions if not (q.blank.is_link and q.blank.sentences[-1] in printed)]


def _agrees(blank: Blank, prediction: "Prediction") -> bool:
    if not (bar := prediction.bar_of(blank.answer)):
        return False
    is_near_the_top = list(prediction.bars).index(bar) < _MOST_BARS
    return is_near_the_top and _share_of_relation(bar, prediction) >= _AGREEMENT


def _distractors(blank: Blank, prediction: "Prediction", used: Counter[str]) -> list[str]:
    """Three words of different families, or none. `used` counts those on the sheet so far."""
    is_link = blank.is_link
    level = difficulty_of(blank.answer, is_link)

    def preference(word: str) -> tuple[bool, bool, int, int]:
        is_confused = bool(contrast_of(word, blank.answer, is_link=is_link))
        is_much_harder = difficulty_of(word, is_link) > level + 1
        return not is_confused, is_much_harder, used[word], digest(word + blank.pair.second)

    chosen: list[str] = []
    for families in blank.offers:
        wrong = ([w for w in family if _is_wrong(w, blank, prediction)] for family in families)
        chosen += sorted((min(words, key=preference) for words in wrong if words), key=preference)
    return chosen[:WORDS_NEEDED] if len(chosen) >= WORDS_NEEDED else []


def _is_wrong(word: str, blank: Blank, prediction: "Prediction") -> bool:
    if blank.is_ungrammatical(word):
        return True
    bar, answer = prediction.bar_of(word), prediction.bar_of(blank.answer)
    if not (bar and answer):
        return False
    # A rare word is unlikely everywhere, so all that mean the same must be unlikely too.
    theirs, ours = (_share_of_relation(each, prediction) for each in (bar, answer))
    is_far_behind = _WORD_MARGIN * prediction.bars[bar] <= prediction.bars[answer]
    return is_far_behind and _RELATION_MARGIN * theirs <= ours


def _share_of_relation(word: str, prediction: "Prediction") -> float:
    return prediction.groups[prediction.inventory.group_of(word)]


def _shuffled(questions: Sequence[Question]) -> list[Question]:
    """Each number is the key about as often, and one text always gives the same sheet."""
    chance = random.Random(digest(questions[0].blank.pair.second))
    places = [*range(WORDS_NEEDED + 1)] * (len(questions) // (WORDS_NEEDED + 1) + 1)
    places = chance.sample(places, len(questions))
    shuffled = []
    for question, place in zip(questions, places, strict=True):
        options = chance.sample(question.distractors, WORDS_NEEDED)
        options.insert(place, question.blank.answer)
        shuffled.append(replace(question, options=tuple(options)))
    return shuffled
