"""The links inside a sentence, as labels. Their grammar is in japanese/links.py."""

from collections.abc import Sequence
from functools import cache

from connective.errors import TsunagiError
from connective.inventories.inventory import (
    LINKS,
    SOMETHING_ELSE,
    Connective,
    Inventory,
    InventoryName,
)
from connective.japanese.links import attach, links, second_clause
from connective.japanese.text import fold

LINK_MARK = "〜"  # が is a connective and a link, so counts and filters call the link 〜が


class Links(Inventory):
    label_noun = "link"
    special_labels = (SOMETHING_ELSE,)
    longest_first = ()  # none of them opens a sentence

    def select(self, name: InventoryName) -> "Links":
        return self

    def among(self, words: Sequence[str]) -> "Links":
        """Just these, as a user's candidates."""
        return Links((self[self._headword(word)] for word in words), "candidates")

    def label_for(self, written: object) -> str:
        word = fold(str(written))
        return word if word in self.special_labels else self._headword(word)

    def _headword(self, written: str) -> str:
        """A link's other spellings count as the link: けれど is けど."""
        word = written.strip("、。〜~")
        word = links()[word].word if word in links() else word
        if word not in self:
            raise TsunagiError(
                f"{word[:40]!r} isn't a link inside a sentence, such as ので or たら.",
                f"{word[:40]!r} は、「ので」「たら」のような文中のつなぎではありません。",
            )
        return word

    def before_label(self, first: str, label: str) -> str:
        return self.clause(first, label)[: -len(label)]

    def as_written(self, first: str, label: str) -> str:
        return self.clause(first, label)[-len(label) :]

    def after(self, label: str, second: str) -> str:
        return second_clause(label, second)

    def clause(self, first: str, label: str) -> str:
        """A label that can't be attached, such as その他, is only set beside the clause."""
        clause = attach(first, label) if label in self else None
        return clause or f"{first.strip().rstrip('。、')}…{label}"


@cache
def link_inventory() -> Links:
    entries = (
        Connective(
            link.word,
            link.relation,
            register=link.register,
            gloss_ja=link.gloss_ja,
            gloss_en=link.gloss_en,
        )
        for link in links().values()
    )
    return Links(entries, LINKS)
