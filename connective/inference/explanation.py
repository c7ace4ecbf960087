"""What an answer rests on: take each phrase out in turn, and see how far its word falls."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from connective.inference.result import Prediction
from connective.inventories.asking import Asking
from connective.japanese.words import Word, tag
from connective.pairs.pair import Pair

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

_TRIED = 8  # phrases of each sentence, nearest its end, as each costs a pass of the model
_READ_CHARACTERS = 300  # further from the joint than this, the model reads nothing
_LEAST_LOSS = 0.25  # of the probability that the word and its group have
_PREDICATES = ("動詞", "形容詞", "助動詞")
# Forms that tell a relation by themselves: focus, reason, question, negation, wish and request.
_FOCUS = ("も", "しか", "だけ", "さえ", "こそ", "ばかり")
_ENDINGS = ("か", "ない", "ん", "ぬ", "たい", "くださる", "なさる")
_LIGHT_VERBS = ("する", "ある", "いる", "なる")


class Explanation(NamedTuple):
    cues: list[str]  # in the text's order
    balanced: dict[str, float]  # each bar's probability, were all words equally common


class _Phrase(NamedTuple):
    start: int
    end: int
    words: list[Word]

    @property
    def has_a_predicate(self) -> bool:
        return any(word.pos in _PREDICATES for word in self.words)

    @property
    def has_a_marker(self) -> bool:
        return any(
            (word.lemma in _FOCUS and word.pos == "助詞")
            or (word.lemma in _ENDINGS and word.pos != "名詞" and self.has_a_predicate)
            or (word.lemma == "から" and word.subtype == "接続助詞")
            for word in self.words
        )


def explain(predictor: "Predictor", shown: Prediction, asking: Asking) -> Explanation:
    """For the word that `shown` puts forward. An unsure or a recalled answer has no cues."""
    predictor, asking = predictor.for_pair(shown.pair), asking.about(shown.pair.candidates)
    first = (shown.earlier + shown.pair.first)[-_READ_CHARACTERS:]
    read = Pair(first, shown.pair.second[:_READ_CHARACTERS])
    has_cues = shown.certainty != "unsure" and not shown.recalled
    cues = _cues(predictor, read, shown, asking) if has_cues else []
    vectors = predictor.vectors.of([read])
    [evened] = predictor.answer([shown.pair], vectors, replace(asking, prior="balanced"))
    balanced = {bar: evened.bars.get(evened.bar_of(bar) or bar, 0.0) for bar in shown.bars}
    return Explanation(cues, balanced)


def _cues(predictor: "Predictor", read: Pair, shown: Prediction, asking: Asking) -> list[str]:
    """Each sentence's weightiest phrase, where it teaches something, as この and 彼は never do.

    A plain predicate teaches only beside the other sentence's: 高い and 低い.
    """
    sentences = read.first, read.second
    tried = [(side, phrase) for side in (0, 1) for phrase in _worth_trying(sentences[side])]
    variants = [_without(read, side, phrase) for side, phrase in tried]
    whole, *supports = _supports(predictor, [read, *variants], shown, asking)
    weightiest: dict[int, _Phrase] = {}
    for support, (side, phrase) in sorted(zip(supports, tried, strict=True)):
        if support <= (1 - _LEAST_LOSS) * whole:
            weightiest.setdefault(side, phrase)
    are_two = sum(phrase.has_a_predicate for phrase in weightiest.values()) == 2
    cues = (
        sentences[side][phrase.start : phrase.end].strip("、。 ")
        for side, phrase in sorted(weightiest.items())
        if phrase.has_a_marker or are_two
    )
    return list(dict.fromkeys(cues))


def _supports(
    predictor: "Predictor", variants: list[Pair], shown: Prediction, asking: Asking
) -> list[float]:
    """The word's probability plus its group's, as near-synonyms trade places on a whim."""
    scorer, offered = predictor.choice(asking)
    vectors = predictor.vectors.of(variants)
    answers = scorer.probabilities(vectors, offered, asking.prior, [shown.pair] * len(variants))
    word, group = shown.lead, shown.inventory.group_of(shown.lead)
    counts = [(c.word == word) + (offered.group_of(c.word) == group) for c in offered]
    return (answers @ answers.new_tensor(counts)).tolist()


def _worth_trying(sentence: str) -> list[_Phrase]:
    phrases = _phrases(sentence)
    if len(phrases) < 2:  # nothing would be left
        return []
    return [p for p in phrases if p.has_a_predicate or p.has_a_marker][-_TRIED:]


def _without(pair: Pair, side: int, phrase: _Phrase) -> Pair:
    sentences = [pair.first, pair.second]
    sentences[side] = sentences[side][: phrase.start] + sentences[side][phrase.end :]
    return Pair(sentences[0], sentences[1])


def _phrases(sentence: str) -> list[_Phrase]:
    """文節: a word with the particles and endings that follow it."""
    phrases: list[_Phrase] = []
    end = 0
    for word in tag(sentence):
        start = sentence.find(word.surface, end)
        end = start + len(word.surface)
        if phrases and not _opens_a_phrase(word, phrases[-1].words[-1]):
            phrases[-1] = _Phrase(phrases[-1].start, end, [*phrases[-1].words, word])
        else:
            phrases.append(_Phrase(start, end, [word]))
    return phrases


def _opens_a_phrase(word: Word, previous: Word) -> bool:
    if word.pos in ("助詞", "助動詞", "記号") or word.subtype in ("接尾", "非自立"):
        return False
    if word.lemma in _LIGHT_VERBS and previous.pos == "助詞":  # 中止になった, 熱があった
        return False
    goes_on_a_noun = previous.pos == "名詞" and (word.pos == "名詞" or word.lemma == "する")
    return previous.pos != "接頭詞" and not (goes_on_a_noun and previous.subtype != "副詞可能")
