"""The links inside a sentence as the rules see them, and how one can be changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from connective.checker.findings import Finding, Suggestion
from connective.checker.joints import Joint
from connective.checker.judging.verdicts import Verdict
from connective.errors import Message
from connective.formats.documents.blocks import Edit, Sentence
from connective.japanese.clauses import Split, splits_of
from connective.japanese.links import Link, links
from connective.pairs.pair import Pair

_CONTENT = ("名詞", "動詞", "形容詞")


@dataclass(eq=False)
class WrittenLink:
    joint: Joint = field(repr=False)  # its sentence
    split: Split
    verdict: Verdict = field(default_factory=Verdict)

    @property
    def link(self) -> Link:
        return self.split.link

    @property
    def spelling(self) -> str:
        return self.split.spelling

    @property
    def sentence(self) -> Sentence:
        return self.joint.sentence

    @property
    def pair(self) -> Pair:
        """What a model is asked about."""
        return Pair(self.split.first, self.split.second, self.link.word).as_one_sentence()

    def finding(self, why: Message, suggestions: Sequence[Suggestion]) -> Finding:
        """It has no pair, so a decision on it is never saved as a label for two sentences."""
        return self.joint.finding(self.split.start, self.split.end, why, suggestions)


def links_in(joint: Joint) -> list[WrittenLink]:
    """The writer's own, and not the が of an opening ですが."""
    least = joint.opener.end if joint.opener else 0
    splits = (split for split in splits_of(joint.text) if split.start >= least)
    return [WrittenLink(joint, split) for split in splits if joint.is_own(split.start)]


def second_of_a_kind(written: Sequence[WrittenLink]) -> tuple[WrittenLink, WrittenLink] | None:
    """The first two links of one sentence that both turn it, or both give a reason."""
    first: dict[str, WrittenLink] = {}
    for each in written:
        if each.link.relation in ("逆接", "理由") and each.link.polite == "always":
            if each.link.relation in first:
                return first[each.link.relation], each
            first[each.link.relation] = each
    return None


def rewording(joint: Joint, end: int, text: str) -> tuple[Edit | None, str]:
    """The least edit that makes the sentence read `text` up to `end`, and the phrase around it."""
    last = min(end, len(text)) - 1
    same = next((at for at in range(last) if joint.text[at] != text[at]), last)
    start = max((at for at in joint.words if at <= same), default=0)
    heads = [
        at
        for at, word in joint.words.items()
        if at <= start
        and word.pos in _CONTENT
        and word.subtype not in ("非自立", "接尾")
        and word.lemma != "する"
    ]
    shown_from = max([*heads, text.rfind("、", 0, start) + 1])
    return joint.replace(start, end, text[start:]), text[shown_from:]


def link_suggestion(joint: Joint, end: int, spelling: str, clause: str) -> Suggestion:
    """`clause` is the sentence up to `end` with that link. The meaning shows it conjugated."""
    edit, phrase = rewording(joint, end, clause)
    en, ja = links()[spelling].gloss
    return Suggestion(spelling, Message(f"{phrase}: {en}", f"{phrase}：{ja}"), edit)
