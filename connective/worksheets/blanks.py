"""The places in a text that could be left blank, before the model has been asked."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from connective.checker.genre import kind_of, suits
from connective.checker.joints import Joint, joints_of
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import shipped_inventory
from connective.inventories.notes import LEVELS, Level, note_on
from connective.inventories.usage import breach_of
from connective.japanese.clauses import Split, splits_of
from connective.japanese.links import attach, links, refused_modality
from connective.japanese.opening import find_opening
from connective.japanese.register import Tone, tone_of
from connective.japanese.words import tag
from connective.pairs.pair import Pair
from connective.worksheets.distractors import Offers, offers_against

_LENGTHS = range(5, 121)  # characters of a sentence that can stand in a question
_LONGEST_OPTION = 16  # characters
_CONTENT = "名詞", "動詞", "形容詞", "接頭詞"
_BRACKETS = dict(zip("「『（(", "」』）)", strict=True))
_ENDS_WITH_A_STOP = re.compile("[。．.！!？?][」』）)]?$")


@dataclass(frozen=True)
class Blank:
    pair: Pair  # labelled with the author's word
    written: str  # that word in the author's spelling: けれども, where the link is けど
    before: str  # the text on either side, as it is printed
    after: str
    sentences: tuple[str, ...]  # that it shows, without their connectives; its own is the last
    line: int
    offers: Offers = field(repr=False)
    forms: dict[str, str] = field(default_factory=dict, repr=False)  # of links: 降っても for ても

    @property
    def answer(self) -> str:
        return self.pair.connective or ""

    @property
    def is_link(self) -> bool:
        return self.pair.is_one_sentence

    def printed(self, word: str) -> str:
        return self.forms.get(word, word)

    def is_ungrammatical(self, word: str) -> bool:
        return bool((refused_modality if self.is_link else breach_of)(word, self.pair.second))


def blanks_in(manuscript: Manuscript, level: Level | None = None) -> list[Blank]:
    """In the text's order. With a `level`, no answer or distractor is harder than that."""
    joints = list(joints_of(manuscript, shipped_inventory()))
    tone, hardest = tone_of(joint.text for joint in joints), LEVELS.index(level or LEVELS[-1])
    found: dict[tuple[str, bool], Blank] = {}  # a sentence that comes twice is asked about once
    for joint in joints:
        if not _is_printable(sentence := _bare(joint)):
            continue
        in_links = (_at_link(joint, split, tone, hardest) for split in splits_of(sentence))
        for blank in _at_connective(joint, tone, hardest), next(filter(None, in_links), None):
            if blank:
                found.setdefault((sentence, blank.is_link), blank)
    return list(found.values())


def difficulty_of(word: str, is_link: bool = False) -> int:
    """From 0 for N5. A word with no note is past every level."""
    note = note_on(word, is_link=is_link)
    return LEVELS.index(note.level) if note else len(LEVELS)


def _at_connective(joint: Joint, tone: Tone, hardest: int) -> Blank | None:
    if not (joint.opener and joint.before and joint.pair) or joint.second_opener:
        return None
    # The first sentence's own connective may be another question's answer.
    first, second, answer = _bare(joint.before), joint.pair.second, joint.opener.connective
    word = answer.word
    if not _is_printable(first) or joint.breach_by(word) or difficulty_of(word) > hardest:
        return None

    def may_be_offered(other: str) -> bool:
        connective = shipped_inventory()[other]
        is_in_tone = connective.register == answer.register or suits(connective, tone, None)
        return is_in_tone and difficulty_of(other) <= hardest

    if not (offers := offers_against(word, answer.relation, False, may_be_offered)):
        return None
    after = ("，" if "，" in joint.text else "、") + second
    pair = Pair(first, second, word)
    return Blank(pair, word, first, after, (first, second), _line(joint), offers)


def _at_link(joint: Joint, split: Split, tone: Tone, hardest: int) -> Blank | None:
    """The blank takes in the word before the link, so that its form gives nothing away."""
    sentence, answer = _bare(joint), split.link
    if difficulty_of(answer.word, True) > hardest or refused_modality(answer.word, split.second):
        return None
    # With no comma, a link may be part of something else: 歩むと心に決める.
    if not split.has_comma or find_opening(split.second, shipped_inventory()):
        return None
    is_formal = kind_of(tone, None) != "casual" and not tone.is_everyday
    registers = "neutral", answer.register, "formal" if is_formal else "casual"

    def may_be_offered(other: str) -> bool:
        is_known = links()[other].register in registers and difficulty_of(other, True) <= hardest
        return is_known and bool(attach(split.first, other))

    if not (offers := offers_against(answer.word, answer.relation, True, may_be_offered)):
        return None
    clauses = {word: attach(split.first, word) or "" for word in offers.words}
    clauses[answer.word] = sentence[: split.end]
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*clauses.values(), strict=False))
    start = _start_of_word(sentence, len(list(shared)))
    if split.end - start > _LONGEST_OPTION:
        return None
    forms = {word: clause[start:] for word, clause in clauses.items()}
    pair = Pair(split.first, split.second, answer.word).as_one_sentence()
    before, after = sentence[:start], sentence[split.end :]
    return Blank(pair, split.spelling, before, after, (sentence,), _line(joint), offers, forms)


def _start_of_word(sentence: str, at: int) -> int:
    """Of the last word that can stand alone and starts by `at`. 勉強する counts as one."""
    start = end = 0
    continues = False
    for word in tag(sentence):
        begins = max(end, sentence.find(word.surface, end))
        if begins > at:
            break
        if word.pos in _CONTENT and word.subtype not in ("非自立", "接尾") and not continues:
            start = begins
        end = begins + len(word.surface)
        continues = word.pos in ("名詞", "接頭詞") and word.subtype != "副詞可能"
    return start


def _line(joint: Joint) -> int:
    return joint.manuscript.place_of(joint.sentence.start)[0]


def _bare(joint: Joint) -> str:
    return joint.text[joint.opener.rest :] if joint.opener else joint.text


def _is_printable(sentence: str) -> bool:
    """Short, and whole: not a caption, nor a piece of a longer quotation."""
    is_closed = all(sentence.count(mark) == sentence.count(_BRACKETS[mark]) for mark in _BRACKETS)
    return len(sentence) in _LENGTHS and is_closed and bool(_ENDS_WITH_A_STOP.search(sentence))
