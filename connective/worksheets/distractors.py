"""The wrong options that may be set beside an answer, as data/distractors.csv has them.

The table is model-written. A row is for the answers of one relation, and leaves out the relations
that often hold together with it. It never offers そして, また or て, which fit almost anywhere.
のに is kept from the rows where it could be read as a purpose: 京都へ行くのに、新幹線が便利だ.

    distractors  families of words, as in だから/そのため. A question takes one word of a family.
    reserves     families that are less surely wrong, for a level that has too few other words
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from connective.data import read_data
from connective.inventories.notes import contrast_of, headword_of
from connective.inventories.usage import synonyms_of

WORDS_NEEDED = 3


class Offers(NamedTuple):
    families: list[list[str]]
    reserves: list[list[str]]

    @property
    def words(self) -> list[str]:
        return [word for family in self.families + self.reserves for word in family]


def offers_against(
    answer: str, relation: str, is_link: bool, may_be_offered: Callable[[str], bool]
) -> Offers | None:
    """Without any word that can stand for `answer`. None if too few are left for a question."""
    row = _rows().get(("link" if is_link else "connective", relation), {})

    def is_left(word: str) -> bool:
        return may_be_offered(word) and not _can_stand_for(word, answer, is_link)

    def families_in(column: str) -> list[list[str]]:
        families = (family.split("/") for family in row.get(column, "").split())
        return [left for words in families if (left := list(filter(is_left, words)))]

    families, reserves = families_in("distractors"), families_in("reserves")
    return Offers(families, reserves) if len(families + reserves) >= WORDS_NEEDED else None


def _can_stand_for(word: str, answer: str, is_link: bool) -> bool:
    headword = headword_of(answer, is_link=is_link)
    contrast = contrast_of(word, answer, is_link=is_link)
    alike = [headword] if is_link else synonyms_of(headword)
    return word in alike or bool(contrast and contrast.both_often_fit)


@cache
def _rows() -> dict[tuple[str, str], dict[str, str]]:
    return {(row["kind"], row["relation"]): row for row in read_data("distractors.csv")}
