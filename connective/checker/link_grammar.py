"""The `grammar` rule's part inside a sentence: a link's form, and what to put in its place."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.joints import Joint
from connective.checker.link_repairs import other_links
from connective.checker.links import WrittenLink, link_suggestion
from connective.checker.prose import Prose
from connective.errors import Message
from connective.japanese.link_mistakes import mistakes_in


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


def in_place_of(prose: Prose, written: WrittenLink, why: Message) -> Finding:
    """If the model has read the sentence, its choice among the links that would do comes first."""
    bars = written.verdict.bars or {}
    words = sorted(written.link.instead, key=lambda word: -bars.get(word, 0))
    return written.finding(why, other_links(prose, written, words))
