"""A connective from another register than the text's: でも in a report, だが among です・ます."""

from collections.abc import Iterator

from connective.checker.findings import Finding
from connective.checker.joints import Joint
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message
from connective.japanese.register import ending_of

_CLEAR_SHARE = 0.8  # of the endings, for a text to be polite or plain throughout
_FEWEST_ENDINGS = 2
_CASUAL_SHARE = 0.05  # of the endings: a text with more is chatty on purpose
# A writer with more casual connectives than this has a voice, and made no slip.
_SLIPS, _SLIP_SHARE = 2, 0.1
# The inventory has these as casual or polite, but edited prose of any style uses them.
_WRITTEN_TOO = ("それで", "それに", "それが", "それでは", "いや", "とにかく", "というわけで")

_WHY = {
    "polite": Message(
        "{} belongs with です・ます, and this text is in the plain style.",
        "「{}」は「です・ます」体の語ですが、この文章は「だ・である」体です。",
    ),
    "plain": Message(
        "{} belongs with だ・である, and this text is in the polite style.",
        "「{}」は「だ・である」体の語ですが、この文章は「です・ます」体です。",
    ),
    "casual": Message(
        "{} is conversational, and the rest of this text is not.",
        "「{}」は話し言葉で、この文章の調子から浮いています。",
    ),
}


def find(prose: Prose) -> Iterator[Finding]:
    if prose.tone.endings < _FEWEST_ENDINGS:
        return
    opened = [joint for joint in prose.joints if joint.connective]
    casual = sum(_register(joint) == "casual" for joint in opened)
    slips = max(_SLIPS, _SLIP_SHARE * len(opened))
    is_chatty = prose.tone.casual > _CASUAL_SHARE or casual > slips
    for joint in opened:
        register, own = _register(joint), ending_of(joint.text)
        # A sentence in the other style is an aside or a quotation, and its word agrees with it.
        jars = {
            "polite": prose.tone.polite <= 1 - _CLEAR_SHARE and not (own and own.is_polite),
            "plain": prose.tone.polite >= _CLEAR_SHARE and not (own and not own.is_polite),
            "casual": not is_chatty,
        }
        if jars.get(register) and joint.word not in _WRITTEN_TOO:
            why = Message(*(text.format(joint.word) for text in _WHY[register]))
            words = [w for w in prose.synonyms(joint) if prose.inventory[w].register != register]
            yield prose.at_opening(joint, why, words)


def _register(joint: Joint) -> str:
    return joint.connective.register if joint.connective else ""


RULE = Rule(
    "register",
    Message("Register", "文体"),
    "A connective belongs to another register than the text's. Use a word that suits the text.",
    find,
    valid=[
        "費用は増えました。ですが、効果もありました。",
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
        "在庫がありません。⟦なので⟧、発送は来週です。": (
            "在庫がありません。そのため、発送は来週です。"
        ),
    },
)
