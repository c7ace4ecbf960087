"""What an answer rests on: take each phrase out in turn, and see how far its word falls."""

from functools import cache
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from connective.data import DATA
from connective.inference.result import Prediction
from connective.inventories.asking import Asking
from connective.inventories.inventory import shipped_inventory
from connective.japanese.words import Word, tag
from connective.pairs.pair import Pair, read_pairs

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

_MAX_SPANS = 10  # a sentence; each costs a pass of the model, so long ones go by several phrases
_READ_CHARACTERS = 300  # further from the joint than this, the model reads nothing
_CUES = 3
_LEAST_WEIGHT = 0.02


class Span(NamedTuple):
    text: str
    weight: float  # the probability that the word and its group lose when this text is removed


class Explanation(NamedTuple):
    word: str
    runner_up: str | None
    first: list[Span]  # joined, they are the sentence as given
    second: list[Span]

    @property
    def cues(self) -> list[str]:
        """The phrases that point to the word most, in the text's order."""
        spans = [*self.first, *self.second]
        heaviest = sorted((span.weight for span in spans), reverse=True)[:_CUES]
        least = max(heaviest[-1], heaviest[0] / 3, _LEAST_WEIGHT)
        return [span.text.strip("、。 ") for span in spans if span.weight >= least][:_CUES]


def explain(predictor: "Predictor", shown: Prediction, asking: Asking) -> Explanation:
    """For the word that `shown` puts forward, by the head alone."""
    pair, word = shown.pair, shown.lead
    predictor = predictor.for_pair(pair)
    first = [pair.first[:-_READ_CHARACTERS], *_spans(pair.first[-_READ_CHARACTERS:])]
    second = [*_spans(pair.second[:_READ_CHARACTERS]), pair.second[_READ_CHARACTERS:]]
    first, second = list(filter(None, first)), list(filter(None, second))
    variants = [
        pair,
        *(Pair(_without(first, i), pair.second) for i in range(len(first))),
        *(Pair(pair.first, _without(second, i)) for i in range(len(second))),
    ]
    asking = asking.about(pair.candidates)
    scorer, offered = predictor.choice(asking)
    vectors = predictor.vectors.of(variants)
    answers = scorer.probabilities(vectors, offered, asking.prior, [pair] * len(variants))
    group = shown.inventory.group_of(word)
    # Half for the word and half for its group, as near-synonyms trade places on a whim.
    counts = [(c.word == word) + (offered.group_of(c.word) == group) for c in offered]
    support = answers @ answers.new_tensor(counts) / 2
    lost = (support[0] - support[1:]).clamp(min=0).tolist()
    spans = [Span(*item) for item in zip([*first, *second], lost, strict=True)]
    runner_up = next((other for other in shown.bars if other != word), None)
    return Explanation(word, runner_up, spans[: len(first)], spans[len(first) :])


def example_of(word: str) -> Pair | None:
    """A model-written pair for a shipped connective."""
    inventory = shipped_inventory()
    return _examples().get(inventory[word].headword) if word in inventory else None


@cache
def _examples() -> dict[str | None, Pair]:
    return {pair.connective: pair for pair in read_pairs(DATA / "examples.csv", labelled=True)}


def _spans(sentence: str) -> list[str]:
    """Phrases (文節): a word with the particles and endings that follow it."""
    phrases, start = [""], 0
    previous: Word | None = None
    for word in tag(sentence):
        if previous and _opens_a_phrase(word, previous):
            phrases.append("")
        end = sentence.find(word.surface, start) + len(word.surface)
        phrases[-1] += sentence[start:end]
        start, previous = end, word
    phrases[-1] += sentence[start:]
    size = ceil(len(phrases) / _MAX_SPANS)
    return ["".join(phrases[i : i + size]) for i in range(0, len(phrases), size)]


def _opens_a_phrase(word: Word, previous: Word) -> bool:
    if word.pos in ("助詞", "助動詞", "記号") or word.subtype in ("接尾", "非自立"):
        return False
    goes_on_a_noun = previous.pos == "名詞" and (word.pos == "名詞" or word.lemma == "する")
    return previous.pos != "接頭詞" and not (goes_on_a_noun and previous.subtype != "副詞可能")


def _without(spans: list[str], index: int) -> str:
    return "".join(spans[:index] + spans[index + 1 :])
