"""A joint with no connective, where the model finds that a reader would want one."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.fit.evidence import TURNS
from connective.checker.joints import Joint
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message
from connective.inventories.inventory import GROUPS_IN_ENGLISH


def _is_bare(joint: Joint) -> bool:
    """A line with no stop may be a heading or a caption, and no word is put into one of those."""
    return not joint.connective and joint.has_stop


def _wanted_at(joint: Joint, prose: Prose) -> list[tuple[str, list[str]]]:
    """Relations and their words. At a paragraph's start, a turn needs less to be marked."""
    if joint.verdict.is_flagged:
        return list(prose.by_relation(joint).items())
    if joint.verdict.is_turn and joint.sentence.opens_paragraph:
        return [each for each in prose.by_relation(joint).items() if each[0] in TURNS]
    return []


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        if joint.connective or not (wanted := _wanted_at(joint, prose)):
            continue
        relation, words = wanted[0]
        if any(use.joint is joint for word in words for use in prose.uses(word)):
            continue  # it has one further in, as 結果は、しかし、違った has
        why = Message(
            f"A connective would show how this follows from the last sentence: "
            f"{GROUPS_IN_ENGLISH.get(relation, relation)}.",
            f"前の文との関係（{relation}）を示す接続詞があると、読みやすくなりそうです。",
        )
        if (finding := prose.at_opening(joint, why, words)).suggestions:
            yield replace(finding, easy="ここにつなぐことばがあると、もっとわかりやすくなります。")


RULE = Rule(
    "missing",
    Message("Missing", "足りない"),
    "The model finds that a reader would want a connective between two sentences. Add one if it"
    " helps.",
    find,
    asks_about=_is_bare,
    # Whatever the model says of them, nothing may be put into these.
    valid=[
        "皿は安い。その一方で、鍵は高い。",
        "皿は安い。鍵は、しかし、高い。",
        "皿は安い。\n鍵は高い、とよく言われるようになったのはいつからなのか",
    ],
    invalid={"皿は安い。⟦⟧鍵は高い。": "皿は安い。しかし、鍵は高い。"},
)
