"""A connective from another register than the text's: でも in a report, だが among です・ます."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.genre import is_too_spoken, is_too_stiff
from connective.checker.joints import Joint
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message
from connective.inventories.usage import usage_of
from connective.japanese.register import ending_of

_CLEAR_SHARE = 0.8  # of the endings, for a text to be polite or plain throughout
_FEWEST_ENDINGS = 2

# Why, in English, in Japanese and in easy Japanese.
_WHY = {
    "polite": (
        "{} belongs with です・ます, and this text is in the plain style.",
        "「{}」は「です・ます」体の語ですが、この文章は「だ・である」体です。",
        "「{}」は「です・ます」の文で使います。",
    ),
    "plain": (
        "{} belongs with だ・である, and this text is in the polite style.",
        "「{}」は「だ・である」体の語ですが、この文章は「です・ます」体です。",
        "「{}」は「です・ます」の文では使いません。",
    ),
    "spoken": (
        "{} is conversational, and this text is formal.",
        "「{}」は話し言葉で、改まったこの文章には合いません。",
        "「{}」は話すときのことばです。レポートやていねいな文では使いません。",
    ),
    "written": (
        "{} belongs in writing, and this is talk between friends.",
        "「{}」は書き言葉で、くだけた会話には硬すぎます。",
        "「{}」は書くときのことばです。友だちと話すときは使いません。",
    ),
}


def find(prose: Prose) -> Iterator[Finding]:
    if prose.tone.endings < _FEWEST_ENDINGS and prose.genre not in ("essay", "business"):
        return
    for joint in prose.joints:
        if clash := _clash_at(joint, prose):
            en, ja, easy = (text.format(joint.word) for text in _WHY[clash])
            yield replace(
                prose.at_opening(joint, Message(en, ja), prose.synonyms(joint)), easy=easy
            )


def _clash_at(joint: Joint, prose: Prose) -> str | None:
    if not (connective := joint.connective):
        return None
    tone, own = prose.tone, ending_of(joint.text)
    if is_too_spoken(connective, tone, prose.genre):
        return "spoken"
    if is_too_stiff(connective, tone, prose.genre) and own and own.is_casual:
        return "written"
    # A sentence in the other style is an aside or a quotation, and its word agrees with it.
    jars = {
        "polite": tone.polite <= 1 - _CLEAR_SHARE and not (own and own.is_polite),
        "plain": tone.polite >= _CLEAR_SHARE and not (own and not own.is_polite),
    }
    is_clear = tone.endings >= _FEWEST_ENDINGS and usage_of(connective.word).medium != "either"
    return connective.register if is_clear and jars.get(connective.register) else None


RULE = Rule(
    "register",
    Message("Register", "文体"),
    "A connective belongs to another register than the text's. Use a word that suits the text.",
    find,
    valid=[
        "費用は増えました。ですが、効果もありました。",
        "この靴は少し重いです。でも、歩きやすいです。",
        "明日は休みです。だから、朝まで本を読みます。",
        "部品を作ります。が大文字で始まることに注意します。",
        "雨だったよ。でも、楽しかったね。",
        "彼は言った。「でも、無理です」と。私は黙っていた。",
    ],
    invalid={
        "費用は増加した。⟦でも⟧、効果は限定的である。": (
            "費用は増加した。しかし、効果は限定的である。"
        ),
        "費用は増えました。⟦だが⟧、効果もありました。": (
            "費用は増えました。しかし、効果もありました。"
        ),
        "費用は増加した。⟦ですから⟧、計画を見直す。": "費用は増加した。そのため、計画を見直す。",
        "在庫がございません。⟦なので⟧、発送は来週です。": (
            "在庫がございません。そのため、発送は来週です。"
        ),
        "今日は楽しかったね。⟦しかし⟧、ちょっと疲れたよ。": (
            "今日は楽しかったね。でも、ちょっと疲れたよ。"
        ),
    },
)
