"""How a word stands beside the one that the model puts forward: the answer to "why not this?"."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from connective.errors import Message
from connective.inference.result import Prediction
from connective.inventories.notes import contrast_of, headword_of
from connective.inventories.objections import grammar_against, register_against
from connective.inventories.usage import synonyms_of

Verdict = Literal[
    "ungrammatical",
    "jars",  # in register
    "fits",
    "possible",  # as the model sees it, though it may say something else
    "rarer",  # close in meaning, and much less likely
    "unlikely",
    "unscored",  # not among the words that the model chose from
]

_CLOSE = 0.2  # of the lead's probability
_SURE_TOGETHER = 0.75  # two like words that share this much leave doubt only about which


class Standing(NamedTuple):
    verdict: Verdict
    objection: Message | None = None


def standing_of(word: str, shown: Prediction, balanced: Mapping[str, float]) -> Standing:
    """`balanced` are the bars without the words' frequency, since a rare word can fit as well."""
    if objected := objection_in(word, shown):
        return objected
    bar, lead = shown.bar_of(word), shown.lead
    if bar is None:
        return Standing("unscored")
    # A word that is rare in every context has a noisy balanced share, so it needs a like meaning.
    is_close = shown.bars[bar] >= _CLOSE * shown.bars[lead]
    if not _are_alike(word, lead, shown.pair.is_one_sentence):
        return Standing("possible" if is_close else "unlikely")
    if not (is_close or balanced.get(bar, 0) >= _CLOSE * balanced[lead]):
        return Standing("rarer")
    is_sure = shown.certainty != "unsure" or shown.bars[bar] + shown.bars[lead] >= _SURE_TOGETHER
    is_trusted = is_sure and not objection_in(lead, shown)
    return Standing("fits" if is_trusted else "possible")


def objection_in(word: str, shown: Prediction) -> Standing | None:
    """What rules say, whatever the model does."""
    pair, is_link = shown.pair, shown.pair.is_one_sentence
    if why := grammar_against(word, pair.first, pair.second, is_link=is_link):
        return Standing("ungrammatical", why)
    if not is_link and (why := register_against(word, pair.first, pair.second)):
        return Standing("jars", why)
    return None


def _are_alike(one: str, other: str, is_link: bool) -> bool:
    if contrast := contrast_of(one, other, is_link=is_link):
        return contrast.both_often_fit
    one, other = (headword_of(word, is_link=is_link) for word in (one, other))
    return one == other or (not is_link and one in synonyms_of(other))
