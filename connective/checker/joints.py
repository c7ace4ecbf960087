"""A sentence as the rules see it: the joint at its head, its words, and how it can be changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from connective.checker.findings import Finding, Suggestion
from connective.checker.judging.verdicts import Verdict
from connective.errors import Message
from connective.formats.documents.blocks import Edit, Sentence
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import Connective, Inventory
from connective.inventories.usage import Breach, breach_of
from connective.japanese.opening import find_opening
from connective.japanese.text import MAX_CHARACTERS, fold, is_japanese
from connective.japanese.words import Word, tag
from connective.pairs.pair import Pair

_SPACE_AND_COMMAS = "、,，､ \u3000"
_CLOSERS = dict(zip('「『“"`', '」』”"`', strict=True))
_QUOTE = re.compile("[" + "".join([*_CLOSERS, *_CLOSERS.values()]) + "]")
# An address, a path, a file's name, an identifier, or the [[page]] of a wiki.
_REST = r"[^\s、。，．（）「」<>]*+"
_LETTER = r"[^\Wぁ-ゖ]"
_ADDRESS = re.compile(
    rf"(?<![A-Za-z])(?:[A-Za-z]++://|[A-Za-z]:\\|www\.){_REST}"
    rf"|(?<![^\s、。（(ぁ-ゖ])(?:[~.]++/|/[A-Za-z.]){_REST}"
    rf"|(?<!{_LETTER})(?:{_LETTER}++[/-]){{0,8}}+{_LETTER}++[.@][a-z]{{2}}[\w.-]*?(?![A-Za-z0-9.-])"
    rf"|(?<![^\W_ぁ-ゖ])[^\W_ぁ-ゖ]++_{_LETTER}++|\[\[[^\[\]]++\]\]"
)


class Opener(NamedTuple):
    connective: Connective
    start: int  # in the sentence's text
    end: int
    rest: int  # where the sentence goes on, past any comma
    has_comma: bool


@dataclass(eq=False)
class Joint:
    sentence: Sentence
    manuscript: Manuscript = field(repr=False)
    inventory: Inventory = field(repr=False)
    before: "Joint | None" = field(repr=False)  # None at the head of a passage
    after: "Joint | None" = field(default=None, repr=False)
    verdict: Verdict = field(default_factory=Verdict)

    @property
    def text(self) -> str:
        return self.sentence.text

    @cached_property
    def opener(self) -> Opener | None:
        return self.opener_at(0)

    @cached_property
    def second_opener(self) -> Opener | None:
        return self.opener and self.opener_at(self.opener.rest)

    @property
    def connective(self) -> Connective | None:
        return self.opener.connective if self.opener else None

    @property
    def word(self) -> str | None:
        return self.opener.connective.word if self.opener else None

    @cached_property
    def pair(self) -> Pair | None:
        """What a model is asked about. Its connective is the written one, or None."""
        second = self.text[self.opener.rest :] if self.opener else self.text
        if self.before and is_japanese(second):
            return Pair(self.before.text, second, self.word)
        return None

    @cached_property
    def words(self) -> dict[int, Word]:
        """By where each starts."""
        words, at = {}, 0
        for word in tag(self.text):
            at = self.text.find(word.surface, at)
            words[at] = word
            at += len(word.surface)
        return words

    @cached_property
    def word_ends(self) -> set[int]:
        return {at + len(word.surface) for at, word in self.words.items()}

    def breach_by(self, word: str) -> Breach | None:
        """Why the sentence's ending rules `word` out. A line with no stop may be unfinished."""
        rest = self.text[self.opener.rest :] if self.opener else self.text
        breach = breach_of(word, rest, self.before.text if self.before else "")
        return None if breach and breach.is_lacking and not self.has_stop else breach

    @property
    def has_stop(self) -> bool:
        return any(stop in fold(self.text[-12:]) for stop in "。.!?…")

    def is_own(self, at: int) -> bool:
        """Not in a quotation, in code or in an address, which aren't the writer's to reword."""
        is_quoted = any(start < at < end for start, end in self._quotations)
        return not (is_quoted or any(at in address for address in self._addresses))

    def replace(self, start: int, end: int, text: str) -> Edit | None:
        return self.manuscript.edit(self.sentence, start, end, text)

    def cut(self, start: int, end: int) -> Edit | None:
        """None where it would leave empty markup, or an empty line, behind."""
        leaves_a_shell = self.has_gap_at(end) and (not start or self.has_gap_at(start))
        return None if leaves_a_shell else self.replace(start, end, "")

    def has_gap_at(self, at: int) -> bool:
        """Whether markup or a line's end stands in the source before `text[at]`."""
        return at >= len(self.text) or self.sentence.starts[at] > self.sentence.ends[at - 1]

    def finding(
        self, start: int, end: int, why: Message, suggestions: Sequence[Suggestion] = ()
    ) -> Finding:
        span = self.sentence.span_of(start, end) if end else (self.sentence.start,) * 2
        return Finding(*span, self.text[start:end] or None, self.text, why, list(suggestions))

    def opener_at(self, at: int) -> Opener | None:
        if not (opening := find_opening(self.text[at:], self.inventory)):
            return None
        if opening.connective == "が" and not opening.has_comma:
            return None  # the particle, after a tag or a picture that a reader sees and we don't
        rest = len(self.text) - len(opening.rest)
        taken = self.text[at:rest]
        start = rest - len(taken.lstrip(_SPACE_AND_COMMAS))
        end = at + len(taken.rstrip(_SPACE_AND_COMMAS))
        return Opener(self.inventory[opening.connective], start, end, rest, opening.has_comma)

    @cached_property
    def _addresses(self) -> list[range]:
        return [range(*found.span()) for found in _ADDRESS.finditer(self.text)]

    @cached_property
    def _quotations(self) -> list[tuple[int, int]]:
        """One that isn't closed may go on in the next paragraph, and one may have begun before."""
        spans, opened = [], list[re.Match[str]]()
        for mark in _QUOTE.finditer(self.text):
            if opened and mark[0] == _CLOSERS[opened[-1][0]]:
                spans.append((opened.pop().start(), mark.start()))
            elif mark[0] in _CLOSERS:
                opened.append(mark)
            else:
                spans.append((-1, mark.start()))
        return spans + [(mark.start(), len(self.text)) for mark in opened]


def joints_of(manuscript: Manuscript, inventory: Inventory) -> Iterator[Joint]:
    """One for each sentence that can be checked."""
    for passage in manuscript.passages:
        last = None
        for sentence in passage:
            if len(sentence.text) > MAX_CHARACTERS or not is_japanese(sentence.text):
                last = None
                continue
            joint = Joint(sentence, manuscript, inventory, last)
            if last:
                last.after = joint
            yield (last := joint)


class Use(NamedTuple):
    """A word, where it stands in a sentence."""

    joint: Joint
    start: int
    end: int
    is_certain: bool = True  # or else the letters may be part of a name

    @property
    def is_opening(self) -> bool:
        opener = self.joint.opener
        return opener is not None and (opener.start, opener.end) == (self.start, self.end)

    def respelt(self, why: Message, word: str, meaning: Message) -> Finding:
        """A finding whose fix needs no judgement, where the word is certainly the one meant."""
        edit = self.joint.replace(self.start, self.end, word)
        suggestion = Suggestion(word, meaning, edit, is_fix=self.is_certain)
        return self.joint.finding(self.start, self.end, why, [suggestion])
