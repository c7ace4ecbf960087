"""A house style: the words that an organisation prefers, and those that it bans."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

from connective.checker.spellings import KOYOBUN

Word = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]{1,50}$")]
_MAX_WORDS = 5000


class Style(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    preset: Literal["公用文", "koyobun"] | None = None
    preferred: dict[Word, Word] = {}  # what is written, and what to write in its place
    banned: list[Word] = []

    @cached_property
    def replacements(self) -> dict[str, str]:
        """A word that the house itself prefers is never replaced by the preset."""
        preset, wanted = KOYOBUN if self.preset else {}, set(self.preferred.values())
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
