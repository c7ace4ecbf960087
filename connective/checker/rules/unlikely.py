"""A connective or a link that the model finds does not fit what it joins."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from connective.checker.findings import Finding
from connective.checker.fit.links import OPPOSITE, can_be_judged
from connective.checker.link_repairs import other_links
from connective.checker.links import WrittenLink
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message
from connective.japanese.links import links

_OF_ONE_RELATION = 2  # so that the next likeliest has a suggestion too
# The model is surer of short, plain sentences, so there a word must fit by a margin.
_EVERYDAY_MARGIN, _LEARNER_MARGIN = 2.5, 3.5
_WITH_A_FEELING = ("おかげで", "せいで", "くせに")  # which a suggestion must not add


def find(prose: Prose) -> Iterator[Finding]:
    yield from _at_openings(prose)
    yield from (_at_link(prose, written) for written in prose.links if written.verdict.is_flagged)


def _at_link(prose: Prose, written: WrittenLink) -> Finding:
    word, gloss, wanted = written.spelling, written.link.gloss, OPPOSITE[written.link.relation]
    why = Message(
        f"{word} ({gloss.en}) doesn't seem to be how these two clauses relate.",
        f"「{word}」（{gloss.ja}）は、前後のつながりに合わないようです。",
    )
    likeliest = (each for each in written.verdict.bars or () if links()[each].relation == wanted)
    others = (each for each in likeliest if each not in _WITH_A_FEELING)
    finding = written.finding(why, other_links(prose, written, others))
    return replace(finding, easy=f"「{word}」は、この文に合わないようです。")


def _at_openings(prose: Prose) -> Iterator[Finding]:
    least = _least_margin(prose)
    for joint in prose.joints:
        is_narrow = joint.verdict.margin is not None and joint.verdict.margin < least
        if joint.connective and (joint.verdict.is_flagged or is_narrow):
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
            easy = f"「{word}」は、この二つの文に合わないようです。"
            yield replace(prose.at_opening(joint, why, others), easy=easy)


def _least_margin(prose: Prose) -> float:
    if prose.genre == "learner":
        return _LEARNER_MARGIN
    is_textbook = prose.tone.is_everyday and prose.tone.is_polite and not prose.genre
    return _EVERYDAY_MARGIN if is_textbook else 0


RULE = Rule(
    "unlikely",
    Message("Unlikely", "合わない"),
    "The model finds that a connective or a link doesn't fit what it joins. Use one that says how "
    "the two parts relate.",
    find,
    asks_about=lambda joint: bool(joint.connective),
    asks_about_link=lambda written: can_be_judged(written.link),
    valid=["皿は安い。しかし、鍵は高い。"],
    invalid={"皿は安い。⟦例えば⟧、鍵は高い。": "皿は安い。しかし、鍵は高い。"},
)
