"""The `grammar` rule's part inside a sentence: a link's form, and the ending that it leads to."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.joints import Joint
from connective.checker.link_repairs import other_links
from connective.checker.links import WrittenLink, link_suggestion
from connective.checker.prose import Prose
from connective.errors import Message
from connective.japanese.link_mistakes import mistakes_in
from connective.japanese.links import refused_modality
from connective.japanese.modality import modalities_of
from connective.japanese.predicates import predicate_of

_FUTURE = re.compile("明日|あした|あす|明後日|あさって|今夜|今晩|来週|来月|来年|たとえ(?!ば)")
_ANOTHER_SUBJECT = re.compile("(?<!私)(?<!僕)(?<!たち)(?<!わたし)[はが]")
# Endings that have a refused form, and yet are right after the link.
_SPARED = {
    "ため": re.compile(""),  # 工事中のため、迂回してください is how notices are written
    "のに": re.compile("ないで|な[よ。！!]"),  # 知らないのに、口を出さないでください
    "くせに": re.compile("ないで|な[よ。！!]"),
    # 押すと、開くことを確かめてください, and a real question: 熱いと、目に染みませんか
    "と": re.compile("こと|ので|たいと|かどうか|かを|^(?!.*(?:一緒|いっしょ|[にへ]行)).*ませんか"),
}
_ASKS_AN_OPINION = re.compile("(?:思い|見え|感じ|気がし|なり|れ)ませんか")


def wrong_forms(joint: Joint) -> Iterator[Finding]:
    for start, end, spelling, repaired in mistakes_in(joint.text):
        if not joint.is_own(start):
            continue
        suggestion = link_suggestion(joint, end, spelling, repaired)
        if repaired.startswith(joint.text[:start]):
            suggestion = suggestion._replace(word=repaired[start:])  # なので, for だので
        why = Message(
            f"The word before {spelling} is in the wrong form.",
            f"「{spelling}」の前の語の形が違います。",
        )
        easy = f"「{spelling}」の前の形がちがいます。"
        yield replace(joint.finding(start, end, why, [suggestion]), easy=easy)


def refused_ending(written: WrittenLink) -> str | None:
    """The second clause's modality, if the link can't lead to it."""
    split = written.split
    spared = _SPARED.get(written.link.word, _ASKS_AN_OPINION), _ASKS_AN_OPINION
    if not written.joint.has_stop or any(pattern.search(split.second) for pattern in spared):
        return None
    if written.link.word == "のに" and _is_a_plan(split.first, split.second):
        return "intention"
    return refused_modality(split.spelling, split.second)


def _is_a_plan(first: str, second: str) -> bool:
    """明日雨が降る…試合をします: what the speaker will do, whatever may happen."""
    predicates = predicate_of(first), predicate_of(second)
    are_to_come = all(p.kind == "action" and not (p.is_past or p.explanation) for p in predicates)
    is_willed = not _ANOTHER_SUBJECT.search(second) and modalities_of(second) <= {"own-act"}
    return are_to_come and is_willed and bool(_FUTURE.search(first))


def in_place_of(prose: Prose, written: WrittenLink, why: Message) -> Finding:
    """If the model has read the sentence, its choice among the links that would do comes first."""
    bars = written.verdict.bars or {}
    words = sorted(written.link.instead, key=lambda word: -bars.get(word, 0))
    return written.finding(why, other_links(prose, written, words))
