"""A plain clause in です・ます."""

import re

from connective.japanese.conjugation import ADJECTIVE, COPULA, Conjugable, continuative
from connective.japanese.predicates import Predicate
from connective.japanese.words import tag

_GUESS = re.compile("(?:だ|であ)ろう$")
_THERE_IS_NONE = re.compile("(?<=[はがもゃ])ない$")


def polite(predicate: Predicate) -> str | None:
    """行かなかった gives 行きませんでした. None where there is no sure form, as for 行くまい."""
    lemma, is_past = predicate.lemma, predicate.is_past
    if predicate.is_polite or predicate.final.endswith(("です", "ませぬ")):
        return predicate.final
    if predicate.explanation:
        return predicate.final[:-1] + "です"
    if predicate.kind == "guess":
        return _GUESS.sub("でしょう", lemma) if _GUESS.search(lemma) else None
    if predicate.conjugation == COPULA or lemma.endswith("である"):
        return re.sub("(?:だ|である)$", "でした" if is_past else "です", lemma)
    if predicate.conjugation != ADJECTIVE:
        return _before_masu(predicate) + ("ました" if is_past else "ます")
    masen = "ませんでした" if is_past else "ません"
    if _THERE_IS_NONE.search(lemma):
        return _THERE_IS_NONE.sub("あり" + masen, lemma)
    if predicate.kind == "negative":
        *_, verb, _nai, _stop = tag(lemma[-40:] + "。")
        if verb.pos == "動詞":
            return lemma.removesuffix(verb.surface + "ない") + _before_masu(verb) + masen
    return predicate.plain + "です"


def _before_masu(verb: Conjugable) -> str:
    is_honorific = verb.conjugation == "五段・ラ行特殊"  # なさいます, いらっしゃいます
    return verb.lemma[:-1] + "い" if is_honorific else continuative(verb)
