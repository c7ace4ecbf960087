"""A connective or a link that the sentence's ending rules out, or a link after the wrong form."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding, Suggestion
from connective.checker.joints import Joint
from connective.checker.link_grammar import in_place_of, wrong_forms
from connective.checker.prose import Prose
from connective.checker.repairs import as_reason
from connective.checker.rules.rule import Rule
from connective.errors import Message
from connective.inventories.objections import link_breach_of, objection_to
from connective.inventories.usage import usage_of
from connective.japanese.modality import modalities_of

_ENDING = Message("end it as a reason", "理由の文末にする")


def find(prose: Prose) -> Iterator[Finding]:
    yield from _at_openings(prose)
    for joint in prose.joints:
        yield from wrong_forms(joint)
    for written in prose.links:
        split = written.split
        breach = link_breach_of(split.spelling, split.first, split.second)
        if breach and written.joint.has_stop:
            why, easy = objection_to(written.spelling, breach)
            yield replace(in_place_of(prose, written, why), easy=easy)


def _at_openings(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        if not (joint.connective and (breach := joint.breach_by(joint.connective.word))):
            continue
        wants_a_reason = breach.modality == "reason"
        if wants_a_reason and joint.after and "reason" in modalities_of(joint.after.text):
            continue  # a reason may take two sentences
        why, easy = objection_to(joint.word or "", breach)
        words = _instead(prose, joint)
        finding = replace(prose.at_opening(joint, why, words), easy=easy)
        if wants_a_reason:  # the fault is the ending's, so a decision here labels no connective
            suggestions = [*_as_reason(prose, joint), *finding.suggestions]
            finding = replace(finding, suggestions=suggestions, pair=None)
        yield finding


def _instead(prose: Prose, joint: Joint) -> list[str]:
    """If the model finds the relation wrong as well, its words come first."""
    by_model = [word for words in prose.by_relation(joint).values() for word in words[:2]]
    return [*by_model[: 2 * joint.verdict.is_flagged], *usage_of(joint.word or "").instead]


def _as_reason(prose: Prose, joint: Joint) -> Iterator[Suggestion]:
    if repair := as_reason(joint.words, "である" if prose.tone.uses_dearu else "だ"):
        yield Suggestion(repair.phrase, _ENDING, joint.replace(*repair[:3]))


RULE = Rule(
    "grammar",
    Message("Grammar", "文法"),
    "A connective or a link demands a kind of ending, or a form before it, and this isn't one. "
    "Change the ending, the form or the word.",
    find,
    valid=[
        "この店によく来ます。なぜなら、料理がおいしいからです。",
        "この店によく来る。なぜなら、料理がうまい。しかも安いからだ。",
        "道が凍っています。ですから、ゆっくり歩いてください。",
        "仕様が変わりました。そのため、順序に注意してください。",
        "仕様が変わりました。そのため、動作が遅くなりますが、しばらく待ってください。",
        "鍵がなかった。そこで、管理人に電話した。",
        "ボタンを押した。すると、扉が開いた。",
        "バスで行きますか。それとも、歩きますか。",
        "明日は試験があるのに、弟は遊んでいます。",
        "このボタンを押すと、扉が開きます。",
        "彼はきれい好きだから、毎日掃除をする。",
    ],
    invalid={
        "今日は日曜日⟦だので⟧、銀行は休みです。": "今日は日曜日なので、銀行は休みです。",
        "駅に着く⟦と⟧、電話してください。": "駅に着いたら、電話してください。",
        "明日雨が降る⟦のに⟧、試合をします。": "明日雨が降っても、試合をします。",
        "この店によく来ます。⟦なぜなら⟧、魚が好きです。": (
            "この店によく来ます。なぜなら、魚が好きだからです。"
        ),
        "会を休みました。⟦なぜなら⟧、かぜをひきました。": (
            "会を休みました。なぜなら、かぜをひいたからです。"
        ),
        "道が凍っています。⟦それで⟧、ゆっくり歩いてください。": (
            "道が凍っています。ですから、ゆっくり歩いてください。"
        ),
        "強い風が吹きました。⟦そこで⟧、木が倒れました。": (
            "強い風が吹きました。それで、木が倒れました。"
        ),
        "家に帰りました。⟦すると⟧、私は宿題をしました。": (
            "家に帰りました。そして、私は宿題をしました。"
        ),
        "バスで行きます。⟦それとも⟧、歩いて行きます。": "バスで行きます。または、歩いて行きます。",
    },
)
