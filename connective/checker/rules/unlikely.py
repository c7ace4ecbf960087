"""A connective that the model finds does not fit the two sentences."""

from collections.abc import Iterator
from itertools import islice

from connective.checker.findings import Finding
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message

_OF_ONE_RELATION = 2  # so that the next likeliest has a suggestion too


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        if joint.connective and joint.verdict.is_flagged:
            word, gloss = joint.connective.word, joint.connective.gloss
            means = Message(f" ({gloss.en})", f"（{gloss.ja}）") if gloss.en else Message("", "")
            why = Message(
                f"{word}{means.en} doesn't seem to be how this sentence follows from the last.",
                f"「{word}」{means.ja}は、前の文とのつながりに合わないようです。",
            )
            relations = prose.by_relation(joint)
            relations.pop(joint.connective.relation, None)
            others = [
                other
                for words in relations.values()
                for other in islice(prose.suitable(joint, words), _OF_ONE_RELATION)
            ]
            yield prose.at_opening(joint, why, others)


RULE = Rule(
    "unlikely",
    Message("Unlikely", "合わない"),
    "The model finds that a connective doesn't fit its two sentences. Use one that says how "
    "they relate.",
    find,
    asks_about=lambda joint: bool(joint.connective),
    valid=["皿は安い。しかし、鍵は高い。"],
    invalid={"皿は安い。⟦例えば⟧、鍵は高い。": "皿は安い。しかし、鍵は高い。"},
)
