"""Read how a clause ends, so that it can be put into any other form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from connective.japanese.conjugation import ADJECTIVE, COPULA, negative, past
from connective.japanese.words import Word, tag

Kind = Literal["action", "state", "negative", "adjective", "noun", "guess"]

_TAIL = 40  # characters, which is enough to tag any ending
_CLOSING_MARKS = "。．.、，,！!？?…‥〜~♪ \u3000\t\r\n"
_VERBS = ("五段", "一段", "サ変", "カ変")
_ADJECTIVES = ("形容詞", "特殊・ナイ", "特殊・タイ")
_GUESS = re.compile("(?:だろう|でしょう|であろう)$")
_EXPLANATION = re.compile("(?:(?<=[うくぐすつぬぶむるいただ])|な)[のん](?:だ|です)$")
_ASKING = re.compile("(?:[てで](?:ください|下さい)|なさい|ましょう)$")
_MASU = re.compile("ま(?:す|した|せん(?:でした)?)$")
_DEFERENTIAL = re.compile(
    "(?:ござい|[てで]おり|いたし|致し|申し|申し上げ|存じ|まいり|参り)ま[^ま]+$"
)
# ipadic takes 割る and a few more for 一段, but these are the only such verbs with a stem in kanji.
_GODAN_IN_KANJI = re.compile("(?![見観診視看着寝出居似煮得経射鋳干来])[一-鿿]る$")
_NA_SUFFIXES = ("的", "そう", "よう", "みたい", "がち", "可能")


@dataclass(frozen=True)
class Predicate:
    final: str  # the whole clause as it would end a sentence: 薬を飲みませんでした
    lemma: str  # the whole clause, plain and not past: 薬を飲まない
    conjugation: str
    kind: Kind
    is_past: bool = False
    is_polite: bool = False
    is_na_adjective: bool = False
    explanation: str = ""  # the のだ or んです that `final` ends in

    @property
    def plain(self) -> str:
        """Without です or ます, in its own tense."""
        return past(self) if self.is_past else self.lemma

    @property
    def neutral(self) -> str:
        """What a model reads before a link: plain, and without the だ that a link may change."""
        return self.plain.removesuffix("だ") if self.kind == "noun" else self.plain

    @property
    def is_deferential(self) -> bool:
        """Humble speech has no plain form in use: ございましたら, not ござったら."""
        return self.is_polite and bool(_DEFERENTIAL.search(self.final))


@lru_cache(256)
def predicate_of(clause: str) -> Predicate:
    """A clause that ends in no predicate is read as a noun: 明日は雨 as 明日は雨だ."""
    text = clause.strip().rstrip(_CLOSING_MARKS)
    words = _last_words(text)
    while len(words) > 1 and _is_trailing_particle(words[-1]):
        text = text.removesuffix(words.pop().surface).rstrip()
    if guess := _GUESS.search(text):
        return Predicate(text, text, "", "guess", is_polite=guess[0] == "でしょう")
    if (explanation := _EXPLANATION.search(text)) and _ends_in_nominaliser(words):
        is_after_a_noun = explanation[0].startswith("な")
        said = predicate_of(text[: explanation.start()] + "だ" * is_after_a_noun)
        return replace(said, final=text, explanation=explanation[0])
    return _read(text, words)


def dictionary_form(text: str, word: Word) -> str:
    """`text`, which ends in `word`, with that word as a dictionary has it."""
    before = text.removesuffix(word.surface)
    if word.surface == "行っ":  # 行く and 行う share it, and ipadic often takes the wrong one
        return before + ("行う" if _is_carried_out(before, word) else "行く")
    if word.surface == "あっ" and not before.endswith(("に", "と")):
        return before + "ある"
    return before + word.lemma


def _is_carried_out(before: str, word: Word) -> bool:
    if before.endswith(("に", "へ", "て", "まで")) and "を" not in before[-12:]:
        return False
    return before.endswith("を") or (word.lemma == "行う" and not before.endswith(("へ", "て")))


def _last_words(text: str) -> list[Word]:
    return tag(text[-_TAIL:] + "。")[:-1]


def _is_trailing_particle(word: Word) -> bool:
    """よ, ね, or the が of すみませんが."""
    trails_off = word.subtype == "接続助詞" and word.surface in ("が", "けど", "から", "ので", "し")
    return trails_off or (word.pos == "助詞" and "終助詞" in word.subtype)


def _ends_in_nominaliser(words: Sequence[Word]) -> bool:
    """Tells 行くんだ from 死んだ and たくさんだ."""
    return any(w.surface in ("の", "ん") and w.pos in ("名詞", "助詞") for w in words[-3:])


def _read(text: str, words: Sequence[Word]) -> Predicate:
    if ending := _MASU.search(text) or _ASKING.search(text):
        stem = text[: ending.start()]
        verb = _word_ending_at(words, len(ending[0]))
        if verb and verb.pos == "助詞" and verb.surface in ("て", "で"):  # 知ってます
            verb = verb._replace(lemma=verb.surface + "る", conjugation="一段")
        if verb and verb.conjugation.startswith(_VERBS):
            return _polite_verb(text, stem, verb, ending[0])
    if text.endswith("でした"):
        return replace(_noun(text, text[:-3]), is_past=True, is_polite=True)
    if text.endswith("です"):
        said = _plain(text[:-2], words[:-1])
        return replace(said, final=text, is_polite=True)
    return _plain(text, words)


def _word_ending_at(words: Sequence[Word], from_the_end: int) -> Word | None:
    for word in reversed(words):
        if from_the_end == 0:
            return word
        from_the_end -= len(word.surface)
    return None


def _polite_verb(text: str, stem: str, verb: Word, ending: str) -> Predicate:
    before = stem.removesuffix(verb.surface)
    if verb.lemma in ("ござる", "御座る"):
        verb = verb._replace(lemma="ある", conjugation="五段・ラ行")
    elif verb.lemma == "おる" and before.endswith(("て", "で")):
        verb = verb._replace(lemma="いる", conjugation="一段")
    if ending.startswith("ません"):
        said = Predicate(text, before + negative(verb), ADJECTIVE, "negative")
        said = replace(said, kind="adjective") if verb.lemma in ("ある", "有る") else said
    else:
        said = _inflected(text, stem, verb)
    if _ASKING.search(text):  # no link follows a request, so only its verb is kept
        return replace(said, final=said.lemma)
    return replace(said, is_past=ending.endswith("た"), is_polite=True)


def _plain(text: str, words: Sequence[Word]) -> Predicate:
    if not words:
        return _noun(text + "だ", text)
    last = words[-1]
    is_after_a_verb = len(words) > 1 and words[-2].form == "連用タ接続"
    if last.conjugation == "特殊・タ" or (last.surface == "だ" and is_after_a_verb):
        if len(words) > 1 and _inflects(words[-2]):
            stem = text.removesuffix(last.surface)
            return replace(_inflected(text, stem, words[-2]), is_past=True)
        return _noun(text, text[:-1]) if text.endswith("だ") else Predicate(text, text, "", "guess")
    if last.surface == "な" and last.conjugation == COPULA:  # cut from 静かなので
        return replace(_noun(text[:-1] + "だ", text[:-1]), is_na_adjective=True)
    if last.conjugation == "特殊・ヌ" and len(words) > 1:  # 知らぬ, 知らん
        stem = text.removesuffix(last.surface)
        stem = stem[:-1] + "し" if words[-2].lemma == "する" else stem
        return Predicate(text, stem + "ない", ADJECTIVE, "negative")
    if last.pos == "助動詞" and last.lemma in ("う", "まい"):
        return Predicate(text, text, "", "guess")
    if _inflects(last) and not last.form.startswith(("連用", "未然", "ガル", "体言")):
        said = _inflected(text, text, last)
        return replace(said, final=said.lemma)
    return _noun(text + "だ", text)


def _inflects(word: Word) -> bool:
    is_ii = word.pos == "形容詞" and word.surface.endswith("いい")
    return is_ii or word.conjugation.startswith((*_VERBS, *_ADJECTIVES, COPULA))


def _inflected(final: str, text: str, word: Word) -> Predicate:
    """`text` is `final` as far as `word`, the last that carries its meaning."""
    if word.conjugation == COPULA:
        return _noun(final, text.removesuffix(word.surface))
    lemma = dictionary_form(text, word)
    if not word.conjugation.startswith(_VERBS):
        is_negative = word.conjugation == "特殊・ナイ" and not lemma.endswith(
            ("はない", "ゃない", "でない", "くない", "がない", "もない")
        )
        return Predicate(final, lemma, ADJECTIVE, "negative" if is_negative else "adjective")
    conjugation = word.conjugation
    if word.surface in ("行っ", "あっ"):
        conjugation = "五段・カ行促音便" if lemma.endswith("行く") else "五段"
    elif conjugation == "一段" and _GODAN_IN_KANJI.search(lemma):
        conjugation = "五段"
    elif conjugation.startswith("サ変") and not lemma.endswith(("する", "ずる")):
        conjugation = "五段" if lemma.endswith("す") else "一段"
    is_state = word.lemma in ("いる", "居る", "おる", "てる", "でる", "ある", "有る")
    return Predicate(final, lemma, conjugation, "state" if is_state else "action")


def _noun(final: str, noun: str) -> Predicate:
    last = tag(noun[-_TAIL:] + "だ。")[-3:-2]
    is_na = any("形容" in word.subtype for word in last) or noun.endswith(_NA_SUFFIXES)
    return Predicate(final, noun + "だ", COPULA, "noun", is_na_adjective=is_na)
