"""One connective spelt in two ways in one text. The rarer spelling gives way, or the later one."""

from collections.abc import Iterator

from connective.checker.findings import Finding
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.checker.spellings import SPELLINGS
from connective.errors import Message


def find(prose: Prose) -> Iterator[Finding]:
    for word in SPELLINGS:
        if prose.is_ruled_by_style(word) or (usual := prose.usual_spelling(word)) == word:
            continue
        count = len(prose.uses(usual))
        times = {1: "once", 2: "twice"}.get(count, f"{count} times")
        why = Message(
            f"This text also spells {word} as {usual} ({times}).",
            f"「{word}」と「{usual}」（{count}回）の表記が混在しています。",
        )
        for use in prose.uses(word):
            yield use.respelt(why, usual, Message("the usual spelling here", "表記をそろえる"))


RULE = Rule(
    "spelling",
    Message("Spelling", "表記ゆれ"),
    "One connective is spelt in two ways in one text. Keep to one spelling.",
    find,
    valid=[
        "例えば、犬だ。鳥もいる。例えば、鳩だ。",
        "雨だ。したがって、中止だ。指示に従って帰る。",
        "犬および猫が対象だ。被害は全国に及び、今も続く。",
        "軽い。さらに、安い。来年は更に安くなる。",
        "例えば、犬だ。彼は「たとえば、猫だ」と書いた。",
    ],
    invalid={
        "例えば、犬だ。鳥もいる。⟦たとえば⟧、鳩だ。": "例えば、犬だ。鳥もいる。例えば、鳩だ。",
        "犬⟦及び⟧猫を飼う。米および麦を作る。紙および布を売る。": (
            "犬および猫を飼う。米および麦を作る。紙および布を売る。"
        ),
    },
)
