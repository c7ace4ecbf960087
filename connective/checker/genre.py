"""The kind of text, which decides the words that suit it and how often they may come.

A writer may name it. Otherwise the wording decides, and where that is unclear it is `general`.
"""

from typing import Literal

from connective.inventories.inventory import Connective
from connective.inventories.usage import usage_of
from connective.japanese.register import Tone

Genre = Literal["learner", "essay", "business", "casual"]
Kind = Literal[Genre, "general"]

# Shares of Sino-Japanese words. Above these, under a tenth of the corpus's words for "but" and
# "so" are でも and だから. In everyday です・ます they are the usual ones.
_FORMAL, _FORMAL_WITH_DEARU = 0.5, 0.42
_CHATTY = 0.05  # of the endings: a text with more is chatty on purpose
_CONVERSATION = 0.5


def kind_of(tone: Tone, genre: Genre | None) -> Kind:
    if genre:
        return genre
    if tone.casual > _CHATTY:
        return "casual"
    if tone.is_deferential:
        return "business"
    if tone.kango >= (_FORMAL_WITH_DEARU if tone.uses_dearu else _FORMAL):
        return "business" if tone.is_polite else "essay"
    return "general"


def is_too_spoken(connective: Connective, tone: Tone, genre: Genre | None) -> bool:
    medium = usage_of(connective.word).medium
    if genre == "essay":
        return connective.register == "casual" or medium == "spoken"
    if genre == "casual" or connective.register != "casual" or medium == "either":
        return False
    if genre == "business":
        return True
    kind = kind_of(tone, None)
    if medium == "everyday":  # a beginner's sentences are full of words like 勉強 and 大学 too
        is_textbook = tone.is_polite and tone.is_terse and not tone.is_deferential
        return kind in ("essay", "business") and not is_textbook
    return kind in ("essay", "business") or (kind == "general" and tone.is_argued)


def is_too_stiff(connective: Connective, tone: Tone, genre: Genre | None) -> bool:
    """Only in talk between friends. A chatty blog may well use しかし."""
    is_talk = (
        tone.casual >= _CONVERSATION and not tone.polite and genre not in ("essay", "business")
    )
    medium = usage_of(connective.word).medium
    is_written = connective.register in ("formal", "literary") and medium != "either"
    return is_talk and (is_written or medium == "written")


def suits(connective: Connective, tone: Tone, genre: Genre | None) -> bool:
    """Whether it may be suggested, which asks more of a word than being let pass."""
    if is_too_spoken(connective, tone, genre) or is_too_stiff(connective, tone, genre):
        return False
    kind = kind_of(tone, genre)
    is_chat = kind == "casual" and (bool(genre) or tone.is_conversational)
    is_textbook = kind in ("learner", "general") and tone.is_polite and tone.is_everyday
    is_mild = usage_of(connective.word).medium in ("either", "everyday")
    return {
        "neutral": True,
        "polite": tone.is_polite,
        "plain": not (tone.is_polite or is_chat),
        "formal": not is_chat,
        "casual": is_chat or (is_textbook and is_mild),
    }.get(connective.register, False)
