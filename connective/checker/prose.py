"""A whole text as the rules see it, and the suggestions that suit it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice

from connective.checker.findings import Finding, Suggestion
from connective.checker.genre import Genre, Kind, kind_of, suits
from connective.checker.joints import Joint, Use
from connective.checker.links import WrittenLink, links_in
from connective.checker.spellings import SPELLINGS, certainty_of
from connective.checker.style import Style
from connective.checker.wording import stack_badly
from connective.errors import Message
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import Inventory
from connective.inventories.usage import synonyms_of
from connective.japanese.register import Tone, tone_of

_SUGGESTIONS = 3
_BARS = 6
_RIVAL_SHARE = 0.25  # of the likeliest relation's probability, for another to be suggested too


class Prose:
    def __init__(
        self,
        manuscript: Manuscript,
        joints: list[Joint],
        inventory: Inventory,
        style: Style,
        rules: set[str],
        genre: Genre | None = None,
    ) -> None:
        """`rules` names those that are on. `genre` is what the writer calls the text."""
        self.manuscript, self.joints, self.inventory = manuscript, joints, inventory
        self.style, self.rules, self.genre = style, rules, genre
        self._uses: dict[str, list[Use]] = {}
        self._links: dict[Joint, list[WrittenLink]] = {}

    @cached_property
    def tone(self) -> Tone:
        return tone_of(joint.text for joint in self.joints)

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.tone, self.genre)

    @cached_property
    def runs(self) -> list[list[Joint]]:
        """Sentences that open with one word, with at most one bare sentence between two."""
        runs: list[list[Joint]] = []
        for joint in self.joints:
            if not joint.connective:
                continue
            last, near = runs[-1][-1] if runs else None, joint.before
            is_near = last and near and last in (near, near.before)
            if is_near and _headword(last) == joint.connective.headword:
                runs[-1].append(joint)
            else:
                runs.append([joint])
        return runs

    @property
    def links(self) -> Iterator[WrittenLink]:
        return (written for joint in self.joints for written in self.links_in(joint))

    def links_in(self, joint: Joint) -> list[WrittenLink]:
        if joint not in self._links:
            self._links[joint] = links_in(joint)
        return self._links[joint]

    def uses(self, word: str) -> list[Use]:
        """Where it stands as a whole word and, if it can be a connective, where it is one."""
        if word not in self._uses:
            self._uses[word] = list(filter(None, map(self._as_word, self._occurrences(word))))
        return self._uses[word]

    def is_ruled_by_style(self, word: str) -> bool:
        words = SPELLINGS[word].words
        return any(w in self.style.replacements or w in self.style.banned for w in words)

    def usual_spelling(self, word: str) -> str:
        """The one that the text uses most, or else first."""
        used = list(filter(self.uses, SPELLINGS[word].words)) if word in SPELLINGS else []

        def rank(spelling: str) -> tuple[int, int]:
            first = self.uses(spelling)[0]
            return -len(self.uses(spelling)), first.joint.sentence.starts[first.start]

        return min(used, key=rank, default=word)

    def spelt(self, word: str) -> str:
        """As the house style has it, or else as the text does."""
        return self.style.replacements.get(usual := self.usual_spelling(word), usual)

    def by_relation(self, joint: Joint) -> dict[str, list[str]]:
        """The model's choices at a joint that it flagged, the likeliest relation first.

        Synonyms follow, so that where the model's word is でも, a report still gets しかし.
        """
        bars = {w: share for w, share in (joint.verdict.bars or {}).items() if w in self.inventory}
        words: dict[str, list[str]] = {}
        for word in bars:
            words.setdefault(self.inventory[word].relation, []).append(word)
        shares = {relation: sum(bars[word] for word in own) for relation, own in words.items()}
        least = _RIVAL_SHARE * max(shares.values(), default=0)
        ranked = sorted((r for r in shares if shares[r] >= least), key=lambda r: -shares[r])
        return {r: words[r] + self._synonyms_of(words[r][0]) for r in ranked}

    def synonyms(self, joint: Joint) -> list[str]:
        return self._synonyms_of(joint.word) if joint.word else []

    def _synonyms_of(self, word: str) -> list[str]:
        synonyms = synonyms_of(self.inventory[word].headword)
        return [synonym for synonym in synonyms if synonym in self.inventory]

    def suggestion(self, word: str, edit: Edit | None) -> Suggestion:
        connective = self.inventory[word]
        has_gloss = bool(connective.gloss.en)  # a user's own word may have none
        meaning = connective.gloss if has_gloss else Message(*[connective.relation] * 2)
        return Suggestion(word, meaning, edit)

    def at_opening(
        self, joint: Joint, why: Message, words: Iterable[str], is_better_without: bool = False
    ) -> Finding:
        """About the connective that opens a sentence, or the lack of one. `words` may go there."""
        opener = joint.opener
        start, end = (opener.start, opener.end) if opener else (0, 0)
        # **しかし、**雨 is not emphasis in Markdown, so no comma is put in front of markup.
        comma = "" if opener and (opener.has_comma or joint.has_gap_at(end)) else self.comma
        suggestions = []
        for word in islice(self.suitable(joint, words), _SUGGESTIONS):
            spelt = self.spelt(word)
            edit = joint.replace(start, end, spelt + comma)
            suggestions.append(self.suggestion(word, edit)._replace(word=spelt))
        if opener and joint.pair and (cut := joint.cut(0, opener.rest)):
            place = 0 if is_better_without else len(suggestions)
            suggestions.insert(place, Suggestion.leaving_out(cut))
        bars = dict(islice((joint.verdict.bars or {}).items(), _BARS))
        return replace(joint.finding(start, end, why, suggestions), pair=joint.pair, bars=bars)

    def suitable(self, joint: Joint, words: Iterable[str]) -> Iterator[str]:
        """Those that no rule would find fault with in their turn."""
        taken = {_headword(joint), _headword(joint.before), _headword(joint.after)}
        second = joint.second_opener
        for connective in (self.inventory[word] for word in words):
            stacks = second and stack_badly(connective, second.connective, second.has_comma)
            is_banned = any(
                spelling in self.style.banned
                for spelling in (connective.word, self.usual_spelling(connective.word))
            )
            fits = suits(connective, self.tone, self.genre) and not joint.breach_by(connective.word)
            if fits and not (stacks or is_banned or connective.headword in taken):
                taken.add(connective.headword)
                yield connective.word

    @cached_property
    def comma(self) -> str:
        return max("、，", key=self._whole.count)

    @cached_property
    def _whole(self) -> str:
        return "\n".join(joint.text for joint in self.joints)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(joint.text) + 1 for joint in self.joints), initial=0))

    def _occurrences(self, word: str) -> Iterator[Use]:
        for found in re.finditer(re.escape(word), self._whole) if word in self._whole else ():
            number = bisect_right(self._starts, found.start()) - 1
            start = found.start() - self._starts[number]
            yield Use(self.joints[number], start, start + len(word))

    def _as_word(self, use: Use) -> Use | None:
        """None where the letters are part of another word, or aren't the writer's own."""
        joint, start, end, _ = use
        word = joint.text[start:end]
        if not joint.is_own(start) or joint.sentence.starts[start] in self.manuscript.verbatim:
            return None
        if word not in SPELLINGS and word not in self.inventory:
            return use if start in joint.words and end in joint.word_ends else None
        if use.is_opening:
            return use
        certainty = certainty_of(joint.text, start, end, joint.words, joint.word_ends)
        return use._replace(is_certain=certainty == "certain") if certainty else None


def _headword(joint: Joint | None) -> str:
    return joint.connective.headword if joint and joint.connective else ""
