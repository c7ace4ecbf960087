"""A word that the house style bans, or prefers another to."""

from collections.abc import Iterator

from connective.checker.findings import Finding
from connective.checker.joints import Use
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.checker.style import Style
from connective.errors import Message


def find(prose: Prose) -> Iterator[Finding]:
    style = prose.style
    for word, preferred in style.replacements.items():
        whose = Message("The house style", "表記ルール")
        if word not in style.preferred:
            whose = Message("公用文", "公用文")
        why = Message(
            f"{whose.en} writes {preferred}, not {word}.",
            f"{whose.ja}では、「{word}」ではなく「{preferred}」と書きます。",
        )
        for use in prose.uses(word):
            if not _is_part_of(preferred, use):
                yield use.respelt(why, preferred, Message("as the style has it", "決められた表記"))
    for word in dict.fromkeys(word for word in style.banned if word not in style.replacements):
        why = Message(
            f"The house style bans {word}.", f"表記ルールで「{word}」は禁止されています。"
        )
        for use in prose.uses(word):
            if use.is_opening:
                yield prose.at_opening(use.joint, why, prose.synonyms(use.joint))
            else:
                yield use.joint.finding(use.start, use.end, why)


def _is_part_of(preferred: str, use: Use) -> bool:
    """Or a fix would add to サーバー, say, each time that it ran."""
    return (
        preferred in use.joint.text[max(0, use.end - len(preferred)) : use.start + len(preferred)]
    )


RULE = Rule(
    "house-style",
    Message("House style", "表記ルール"),
    "The house style bans a word, or spells it otherwise. Follow the style, or change it in "
    "tsunagi.toml.",
    find,
    style=Style(preset="公用文", preferred={"サーバ": "サーバー"}, banned=["ちなみに", "弊社"]),
    valid=[
        "申請書及び写真を提出する。ただし、指示に従って記入する。",
        "サーバーを再起動する。",
        "制度を更に広げる。",
    ],
    invalid={
        "期限は明日だ。⟦但し⟧、例外がある。": "期限は明日だ。ただし、例外がある。",
        "申請書⟦および⟧写真を提出する。": "申請書及び写真を提出する。",
        "期限は明日だ。⟦又⟧、印鑑も要る。": "期限は明日だ。また、印鑑も要る。",
        "⟦サーバ⟧を再起動する。": "サーバーを再起動する。",
        "期限は明日だ。⟦ちなみに⟧、印鑑は要らない。": "期限は明日だ。なお、印鑑は要らない。",
        "これは⟦弊社⟧の製品です。": None,
    },
)
