"""Why a word can't stand in a joint. Check, Why? and worksheets all say it in these words."""

import re
from typing import NamedTuple

from connective.errors import Message
from connective.inventories.inventory import shipped_inventory
from connective.inventories.usage import Breach, breach_of, usage_of
from connective.japanese.links import attach, links, refused_modality
from connective.japanese.modality import modalities_of
from connective.japanese.predicates import predicate_of
from connective.japanese.register import registers_against

# For each modality: why in English, in Japanese, and in easy Japanese. {0} is the word.
_WHY = {
    "reason": (
        "{0} gives a reason, so the sentence should end in からだ, ためだ or のだ.",
        "「{0}」は理由を述べる語なので、文末を「からだ」「ためだ」「のだ」などで結びます。",
        "「{0}」の文は、「〜からです」で終わります。",
    ),
    "request": (
        "{0} can't lead to a request or a command.",
        "「{0}」の後には、依頼や命令の文を続けられません。",
        "「{0}」のあとに、「〜てください」や「〜なさい」は使えません。",
    ),
    "invitation": (
        "{0} can't lead to an invitation or a resolve, such as ましょう.",
        "「{0}」の後には、勧誘や意志の文を続けられません。",
        "「{0}」のあとに、「〜ましょう」や「〜ませんか」は使えません。",
    ),
    "intention": (
        "{0} leads to a fact, not to what the speaker intends.",
        "「{0}」の後には事実を述べます。話し手の意志は続けられません。",
        "「{0}」のあとに、「〜つもりです」など、これからしようと思うことは書けません。",
    ),
    "wish": (
        "{0} leads to a fact, not to what the speaker wishes.",
        "「{0}」の後には事実を述べます。話し手の希望は続けられません。",
        "「{0}」のあとに、「〜たいです」は使えません。",
    ),
    "question": (
        "{0} leads to a fact, not to a question.",
        "「{0}」の後には事実を述べます。質問は続けられません。",
        "「{0}」のあとに、質問は言えません。",
    ),
    "happening": (
        "{0} leads to someone's deliberate act, not to something that just happens.",
        "「{0}」の後には、人が意図して行うことを述べます。自然に起きた出来事には使えません。",
        "「{0}」のあとには、人が考えてすることを書きます。",
    ),
    "own-act": (
        "{0} leads to something that happens, not to the speaker's own deliberate act.",
        "「{0}」の後には、続いて起きた出来事を述べます。話し手が意図して行うことには使えません。",
        "「{0}」のあとに、自分がすることは書けません。",
    ),
}
_JOINS_QUESTIONS = (
    "{0} joins two questions, and this sentence asks nothing.",
    "「{0}」は疑問文どうしをつなぐ語です。この文は疑問文ではありません。",
    "「{0}」は、質問と質問をつなぐことばです。",
)
_JARS = {
    "plain": Message(
        "{0} goes with writing in だ and である, and these sentences are not in that style.",
        "「{0}」は「だ・である」体の文章に合う語で、この二文の文体には合いません。",
    ),
    "literary": Message(
        "{0} is bookish, and would sound stiff between these sentences.",
        "「{0}」は文語的な語で、この二文の間では硬く響きます。",
    ),
    "polite": Message(
        "{0} goes with です and ます, which these sentences don't end in.",
        "「{0}」は「です・ます」体に合う語ですが、この二文はその文体ではありません。",
    ),
}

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


class Objection(NamedTuple):
    why: Message
    easy: str  # the same in Japanese that a beginner can read


def objection_to(word: str, breach: Breach) -> Objection:
    wants_a_question = breach.is_lacking and breach.modality != "reason"
    texts = _JOINS_QUESTIONS if wants_a_question else _WHY[breach.modality]
    en, ja, easy = (text.format(word) for text in texts)
    return Objection(Message(en, ja), easy)


def grammar_against(word: str, first: str, second: str, *, is_link: bool = False) -> Message | None:
    """None where no rule that Tsunagi knows is broken."""
    if not is_link:
        breach = breach_of(word, second, first)
    elif word not in links():
        return None
    elif attach(first, word) is None:
        return Message(
            f"{word} can't be attached to the way that the first clause ends.",
            f"「{word}」は、前の文の述語には付けられません。",
        )
    else:
        breach = link_breach_of(word, first, second)
    return objection_to(word, breach).why if breach else None


def register_against(word: str, first: str, second: str) -> Message | None:
    """For a connective whose style jars with the two sentences'."""
    if word not in shipped_inventory() or usage_of(word).medium == "either":
        return None
    register = shipped_inventory()[word].register
    if register not in registers_against(first, second):
        return None
    return Message(*(text.format(word) for text in _JARS[register]))


def link_breach_of(spelling: str, first: str, second: str) -> Breach | None:
    """The second clause's modality, if the link can't lead to it."""
    word = links()[spelling].word
    spared = _SPARED.get(word, _ASKS_AN_OPINION), _ASKS_AN_OPINION
    if any(pattern.search(second) for pattern in spared):
        return None
    is_a_plan = word == "のに" and _is_a_plan(first, second)
    modality = "intention" if is_a_plan else refused_modality(spelling, second)
    return Breach(modality, is_lacking=False) if modality else None


def _is_a_plan(first: str, second: str) -> bool:
    """明日雨が降る…試合をします: what the speaker will do, whatever may happen."""
    predicates = predicate_of(first), predicate_of(second)
    are_to_come = all(p.kind == "action" and not (p.is_past or p.explanation) for p in predicates)
    is_willed = not _ANOTHER_SUBJECT.search(second) and modalities_of(second) <= {"own-act"}
    return are_to_come and is_willed and bool(_FUTURE.search(first))
