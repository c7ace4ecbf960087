"""Check every joint of a text: for a connective that misfits, is missing, or keeps coming back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from connective.errors import Message
from connective.formats.documents.manuscript import Edit, Manuscript, Sentence
from connective.inference.result import Prediction
from connective.inventory import NO_CONNECTIVE, Inventory
from connective.japanese.opening import find_opening
from connective.japanese.register import registers_for
from connective.japanese.text import MAX_CHARACTERS, fold, is_japanese
from connective.japanese.words import tag
from connective.pairs import Pair

if TYPE_CHECKING:
    from connective.inference.encoders.base import OnProgress
    from connective.inference.predictor import Predictor

Kind = Literal["unlikely", "missing", "repeated"]

_RELATION_ABOVE = 0.6
_RUN = 3  # uses of one word, each at most two sentences after the last
_SUGGESTIONS = 3
_BARS = 6


class Thresholds(NamedTuple):
    """benchmarks/checking.py measures them. A version that names none gets those of `fast`."""

    unlikely_below: float = 0.31
    missing_above: float = 0.27


class Joint(NamedTuple):
    pair: Pair  # its connective is the written one, or None
    start: int  # of the written connective, or of where one would go
    end: int
    comma: str  # what follows the written connective, up to the rest of its sentence
    run: int  # how many times running this word has been used, this one included


@dataclass(frozen=True)
class Finding:
    kind: Kind
    start: int
    end: int
    first: str
    second: str
    written: str | None
    suggestions: dict[str, Edit]  # the best first; なし takes the connective out
    bars: dict[str, float]

    @property
    def message(self) -> Message:
        words = [word for word in self.suggestions if word != NO_CONNECTIVE]
        en, ja = ", ".join(words), "".join(f"「{word}」" for word in words)
        if self.kind == "missing":
            return Message(
                f"This joint wants a connective: {en}.", f"接続詞があるとよさそうです：{ja}"
            )
        if self.kind == "unlikely":
            return Message(
                f"{self.written} is unlikely here. Try {en}.",
                f"「{self.written}」は合わないかもしれません。候補：{ja}",
            )
        return Message(
            f"{self.written} comes several times running. Drop it{f', or try {en}' if en else ''}.",
            f"「{self.written}」が続いています。省くか、言い換えてください。{ja}",
        )


def joints_of(manuscript: Manuscript, inventory: Inventory) -> Iterator[Joint]:
    for passage in manuscript.passages():
        last_word, last_at, run = None, 0, 0
        for number, (before, sentence) in enumerate(pairwise([None, *passage])):
            assert sentence is not None
            if len(sentence.prose) > MAX_CHARACTERS:
                continue
            opening = find_opening(sentence.text, inventory)
            if opening:
                word = inventory[opening.connective].headword
                run = run + 1 if word == last_word and number - last_at <= 2 else 1
                last_word, last_at = word, number
            first = before.text[-MAX_CHARACTERS:] if before else ""
            second = opening.rest if opening else sentence.text
            if not (is_japanese(first) and is_japanese(second)):
                continue
            if opening:
                span = _span_of(manuscript, sentence, second)
                yield Joint(Pair(first, second, opening.connective), *span, run)
            elif _could_take_one(sentence.text, inventory):
                yield Joint(Pair(first, second), sentence.start, sentence.start, "", 0)


def check(
    predictor: "Predictor", manuscript: Manuscript, on_progress: "OnProgress | None" = None
) -> Iterator[Finding]:
    """In the text's order. `on_progress` counts the joints of `joints_of`."""
    inventory, usual = predictor.scorer().inventory, usual_shares(predictor)
    thresholds = Thresholds(**predictor.version.notes.get("thresholds", {}))
    joints = list(joints_of(manuscript, inventory))
    registers = registers_for([s.text for passage in manuscript.passages() for s in passage])
    comma = "，" if manuscript.text.count("，") > manuscript.text.count("、") else "、"
    pairs = (joint.pair for joint in joints)
    predictions = predictor.predict_many(pairs, "extended", "natural", on_progress)
    for joint, prediction in zip(joints, predictions, strict=True):
        if kind := _fault(joint, prediction, usual, thresholds):
            words = islice(_better(kind, joint, prediction, registers), _SUGGESTIONS)
            mark = "" if fold(joint.comma).strip("*_~") else comma
            edits = {word: Edit(joint.start, joint.end, word + mark) for word in words}
            if joint.pair.connective and fold(joint.comma) in ("", "、", ","):
                edits |= _removal(joint, manuscript)
            pair, bars = joint.pair, dict(islice(prediction.bars.items(), _BARS))
            span = joint.start, joint.end
            yield Finding(kind, *span, pair.first, pair.second, pair.connective, edits, bars)


def _removal(joint: Joint, manuscript: Manuscript) -> dict[str, Edit]:
    """None is offered where it would leave empty markup, or an empty line, behind."""
    end = joint.end + len(joint.comma)
    leaves_a_shell = manuscript.text[end : end + 1] in "*_~]\r\n"
    return {} if leaves_a_shell else {NO_CONNECTIVE: Edit(joint.start, end, "")}


def usual_shares(predictor: "Predictor") -> dict[str, float]:
    """Each relation's share of the connectives in real text."""
    scorer, totals = predictor.scorer(), Counter[str]()
    for word, frequency in zip(scorer.head.words, scorer.head.frequency.tolist(), strict=True):
        if word in scorer.inventory:
            totals[scorer.inventory[word].relation] += frequency
    return {relation: total / totals.total() for relation, total in totals.items()}


def lift(word: str, prediction: Prediction, usual: dict[str, float]) -> float:
    """How much likelier the word's relation is here than anywhere.

    Its plain probability would flag a rare relation wherever it stood.
    """
    relation = prediction.inventory[word].relation
    return prediction.groups[relation] / usual[relation]


def want_of_one(prediction: Prediction) -> float:
    """The chance that a writer puts a connective here, or 0 if its relation is unclear."""
    none, is_clear = prediction.no_connective, max(prediction.groups.values()) > _RELATION_ABOVE
    return 1 - none if none is not None and is_clear else 0.0


def _fault(
    joint: Joint, prediction: Prediction, usual: dict[str, float], thresholds: Thresholds
) -> Kind | None:
    if joint.pair.connective is None:
        return "missing" if want_of_one(prediction) > thresholds.missing_above else None
    # In しかし、それでも… the model has not seen the second word, so it can't judge the first.
    is_low = lift(joint.pair.connective, prediction, usual) < thresholds.unlikely_below
    if is_low and not prediction.written:
        return "unlikely"
    return "repeated" if joint.run >= _RUN else None


def _better(kind: Kind, joint: Joint, prediction: Prediction, registers: set[str]) -> Iterator[str]:
    inventory, written = prediction.inventory, joint.pair.connective
    relation = inventory[written].relation if written else next(iter(prediction.groups))
    for word in prediction.bars:
        keeps_relation = inventory[word].relation == relation
        is_other = word != prediction.bar_of(written)
        if (
            inventory[word].register in registers
            and is_other
            and keeps_relation == (kind != "unlikely")
        ):
            yield word


def _span_of(manuscript: Manuscript, sentence: Sentence, rest: str) -> tuple[int, int, str]:
    """The connective's start and end, and what lies between it and `rest`."""
    taken = sentence.text[: len(sentence.text) - len(rest)]
    end = sentence.offset_of(len(taken.rstrip("、,，､ \u3000")) - 1) + 1
    return sentence.offset_of(0), end, manuscript.text[end : sentence.offset_of(len(taken) - 1) + 1]


def _could_take_one(sentence: str, inventory: Inventory) -> bool:
    """Not speech or an aside, and not opened by something that may be a connective already."""
    if sentence.startswith((*"「『（(", *inventory.longest_first)):
        return False
    return tag(sentence)[0].pos != "接続詞"
