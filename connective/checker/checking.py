"""Check every joint of a text: for a connective that misfits, is missing, or keeps coming back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from connective.checker.fit import Judgement, could_take_one, judge_joints
from connective.errors import Message
from connective.formats.documents.blocks import Edit, Sentence
from connective.formats.documents.manuscript import Manuscript
from connective.inference.result import Prediction
from connective.inventory import NO_CONNECTIVE, Inventory
from connective.japanese.opening import find_opening
from connective.japanese.register import registers_for
from connective.japanese.text import MAX_CHARACTERS, fold, is_japanese
from connective.pairs import Pair

if TYPE_CHECKING:
    from connective.inference.encoders.base import OnProgress
    from connective.inference.predictor import Predictor

Kind = Literal["unlikely", "missing", "repeated"]

_RUN = 3  # uses of one word, each at most two sentences after the last
_SUGGESTIONS = 3
_BARS = 6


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
    for passage in manuscript.passages:
        last_word, last_at, run = None, 0, 0
        for number, (before, sentence) in enumerate(pairwise([None, *passage])):
            assert sentence is not None
            if len(sentence.text) > MAX_CHARACTERS:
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
            elif could_take_one(sentence.text, inventory):
                yield Joint(Pair(first, second), sentence.start, sentence.start, "", 0)


def check(
    predictor: "Predictor", manuscript: Manuscript, on_progress: "OnProgress | None" = None
) -> Iterator[Finding]:
    """In the text's order. `on_progress` counts the joints of `joints_of`."""
    inventory = predictor.scorer().inventory
    joints = list(joints_of(manuscript, inventory))
    registers = registers_for([s.text for passage in manuscript.passages for s in passage])
    comma = "，" if manuscript.text.count("，") > manuscript.text.count("、") else "、"
    judgements = judge_joints(predictor, [joint.pair for joint in joints], on_progress)
    for joint, judgement in zip(joints, judgements, strict=True):
        if kind := _fault(joint, judgement):
            prediction = judgement.prediction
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


def _fault(joint: Joint, judgement: Judgement) -> Kind | None:
    if judgement.is_missing or judgement.is_unlikely:
        return "missing" if judgement.is_missing else "unlikely"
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
    end = sentence.ends[len(taken.rstrip("、,，､ \u3000")) - 1]
    return sentence.starts[0], end, manuscript.text[end : sentence.ends[len(taken) - 1]]
