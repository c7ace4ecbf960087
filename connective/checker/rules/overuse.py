"""A connective that opens far more of a text's sentences than it does in that kind of text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.joints import Joint
from connective.checker.prose import Prose
from connective.checker.rates import usual_rates
from connective.checker.rules import consecutive, repeated
from connective.checker.rules.rule import Rule
from connective.errors import Message

_FEWEST = 5
_LEAST_RATE = 0.01  # a word that the corpus seldom has may still open one sentence in a hundred
_TIMES_USUAL, _DEVIATIONS = 2, 2.5  # how far above the usual count is too far
# A reader supplies these relations unaided, so their words can go. Any other is better varied.
_DROPPABLE = ("添加", "順序")


def find(prose: Prose) -> Iterator[Finding]:
    uses: dict[str, list[Joint]] = {}
    for joint in prose.joints:
        if joint.connective:
            uses.setdefault(joint.connective.headword, []).append(joint)
    usual, marked = usual_rates(prose.kind), _marked_already(prose)
    for word, joints in uses.items():
        expected = max(usual.get(word, 0), _LEAST_RATE) * len(prose.joints)
        too_many = max(_FEWEST, _TIMES_USUAL * expected, expected + 1 + _DEVIATIONS * expected**0.5)
        unmarked = [joint for joint in joints if joint not in marked]
        if len(unmarked) < too_many:
            continue
        excess = min(len(unmarked) // 2, len(unmarked) - max(_FEWEST - 1, round(expected)))
        for joint in _easiest_to_drop(unmarked)[:excess]:
            yield _finding(prose, joint, len(joints), usual.get(word, 0) * len(prose.joints))


def _marked_already(prose: Prose) -> set[Joint]:
    """One fault gets one finding, and these uses are as good as gone."""
    rules = [rule for rule in (repeated.RULE, consecutive.RULE) if rule.name in prose.rules]
    starts = {finding.start for rule in rules for finding in rule.find(prose)}
    return {j for j in prose.joints if j.opener and j.sentence.starts[j.opener.start] in starts}


def _easiest_to_drop(joints: Sequence[Joint]) -> list[Joint]:
    """A new paragraph or a も already says "also". After those, a use soon after the last."""

    def ease(number: int) -> tuple[int, int]:
        joint = joints[number]
        has_mo = any((w.surface, w.subtype) == ("も", "係助詞") for w in joint.words.values())
        says_also = joint.sentence.opens_paragraph + has_mo if _is_droppable(joint) else 0
        gap = joint.sentence.start - joints[number - 1].sentence.start
        return -says_also, gap if number else joints[-1].sentence.start

    return [joints[number] for number in sorted(range(len(joints)), key=ease)]


def _is_droppable(joint: Joint) -> bool:
    return joint.connective is not None and joint.connective.relation in _DROPPABLE


def _finding(prose: Prose, joint: Joint, count: int, expected: float) -> Finding:
    word, total, usual = joint.word, len(prose.joints), round(expected)
    en, ja = (f"about {usual}", f"{usual}回ほど") if usual else ("at most one", "多くて1回")
    why = Message(
        f"{word} opens {count} of this text's {total} sentences, where {en} would be usual.",
        f"「{word}」で始まる文が、{total}文中{count}文あります。同じ種類の文章では{ja}です。",
    )
    finding = prose.at_opening(joint, why, prose.synonyms(joint), _is_droppable(joint))
    return replace(finding, easy=f"「{word}」を{count}回使っています。少し多いです。")


_LIST = "机を買った。色は白だ。形は丸い。また、{}を買った。"

RULE = Rule(
    "overuse",
    Message("Overused", "使いすぎ"),
    "One connective opens far more sentences than is usual for this kind of text. Leave out or "
    "vary the uses that are marked.",
    find,
    valid=["".join(map(_LIST.format, "皿鍵傘靴"))],
    invalid={
        "".join(map(_LIST.format, "皿鍵傘靴")) + "軽い。安い。\n\n⟦また⟧、本も買った。": (
            "".join(map(_LIST.format, "皿鍵傘靴")) + "軽い。安い。\n\n本も買った。"
        ),
    },
)
