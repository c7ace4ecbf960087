"""Two connectives at the head of one sentence, where one would do."""

from collections.abc import Iterator

from connective.checker.findings import Finding
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.checker.wording import stack_badly
from connective.errors import Message


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        first, second = joint.opener, joint.second_opener
        if first and second and stack_badly(first.connective, second.connective, second.has_comma):
            one, other = first.connective.word, second.connective.word
            why = Message(
                f"{one} and {other} are stacked, where one connective would do.",
                f"「{one}」と「{other}」が重なっています。接続詞は一つで足ります。",
            )
            cuts = {one: joint.cut(first.end, second.end)}
            cuts.setdefault(other, joint.cut(first.start, second.start))
            kept = [prose.suggestion(word, edit) for word, edit in cuts.items() if edit]
            yield joint.finding(first.start, second.end, why, kept)


RULE = Rule(
    "stacked",
    Message("Stacked", "重複"),
    "Two connectives stand together where one would do. Keep one of them.",
    find,
    valid=[
        "雨だった。しかし、それでも試合は行われた。",
        "便利だ。しかし、一方で危険もある。",
        "軽い。また、例えば雨の日にも使える。",
        "晴れた。そしてまた雨が降った。",
    ],
    invalid={
        "安い。⟦しかし、だが⟧、重い。": "安い。しかし、重い。",
        "軽い。⟦また、さらに⟧、値段も安い。": "軽い。また、値段も安い。",
        "雨だ。⟦そして、しかし⟧、試合は続く。": "雨だ。そして、試合は続く。",
        "雨だ。⟦したがって、そのため⟧試合は中止だ。": "雨だ。したがって試合は中止だ。",
    },
)
