"""A house style: the words that an organisation prefers, and those that it bans."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

Word = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]{1,50}$")]
_MAX_WORDS = 5000

# 公用文における漢字使用等について (内閣訓令, 2010) has conjunctions in kana, but for these
# four. 例えば counts as an adverb, and those are in kanji.
_KOYOBUN = {"および": "及び", "ならびに": "並びに", "または": "又は", "もしくは": "若しくは"}
_KOYOBUN |= {"追って": "おって", "且つ": "かつ", "従って": "したがって", "但し": "ただし"}
_KOYOBUN |= {"就いては": "ついては", "所が": "ところが", "所で": "ところで", "又": "また"}
_KOYOBUN |= {"故に": "ゆえに", "更に": "さらに", "尚": "なお", "即ち": "すなわち"}
_KOYOBUN |= {"或いは": "あるいは", "或は": "あるいは", "然し": "しかし", "併し": "しかし"}
_KOYOBUN |= {"然も": "しかも", "因みに": "ちなみに", "尤も": "もっとも", "たとえば": "例えば"}
_KOYOBUN |= {"その為": "そのため", "この為": "このため", "何故なら": "なぜなら"}


class Style(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    preset: Literal["公用文", "koyobun"] | None = None
    preferred: dict[Word, Word] = {}  # what is written, and what to write in its place
    banned: list[Word] = []

    @cached_property
    def replacements(self) -> dict[str, str]:
        """A word that the house itself prefers is never replaced by the preset."""
        preset, wanted = _KOYOBUN if self.preset else {}, set(self.preferred.values())
        merged = {word: to for word, to in preset.items() if word not in wanted} | self.preferred
        return {word: to for word, to in merged.items() if word != to}

    @model_validator(mode="after")
    def _can_be_followed(self) -> Self:
        if len(self.preferred) + len(self.banned) > _MAX_WORDS:
            raise ValueError(f"the limit is {_MAX_WORDS:,} words")
        for word, to in self.preferred.items():
            if to in self.banned or self.preferred.get(to, to) != to:
                raise ValueError(f"{word} is to become {to}, which is itself banned or replaced")
        return self
