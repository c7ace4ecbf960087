"""Two connectives, or a link and a connective, where one would do."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding, Suggestion
from connective.checker.links import WrittenLink
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.checker.wording import echoes, stack_badly
from connective.errors import Message

_EASY = "つなぐことばが二つあります。一つだけでいいです。"


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        first, second = joint.opener, joint.second_opener
        if first and second and stack_badly(first.connective, second.connective, second.has_comma):
            one, other = first.connective.word, second.connective.word
            cuts = {one: joint.cut(first.end, second.end)}
            cuts.setdefault(other, joint.cut(first.start, second.start))
            kept = [prose.suggestion(word, edit) for word, edit in cuts.items() if edit]
            yield replace(
                joint.finding(first.start, second.end, _why(one, other), kept), easy=_EASY
            )
    for written in prose.links:
        yield from _after_a_link(written)


def _after_a_link(written: WrittenLink) -> Iterator[Finding]:
    joint = written.joint
    opener = joint.opener_at(written.split.end)
    if not (opener and echoes(written.link, opener.connective)):
        return
    # With no comma, それで may be "with that", and ところが "a place".
    if opener.has_comma or opener.connective.word not in ("それで", "で", "ところが"):
        cut = joint.cut(opener.start, opener.rest)
        why = _why(written.spelling, opener.connective.word)
        finding = joint.finding(opener.start, opener.end, why, [Suggestion.leaving_out(cut)])
        yield replace(finding, easy=_EASY)


def _why(one: str, other: str) -> Message:
    return Message(
        f"{one} and {other} are stacked, where one connective would do.",
        f"「{one}」と「{other}」が重なっています。つなぐ語は一つで足ります。",
    )


RULE = Rule(
    "stacked",
    Message("Stacked", "重複"),
    "Two connectives stand together where one would do. Keep one of them.",
    find,
    valid=[
        "雨だったが、それでも試合は行われた。",
        "雨だった。しかし、それでも試合は行われた。",
        "便利だ。しかし、一方で危険もある。",
        "はさみがあるので、それで切ります。",
        "軽い。また、例えば雨の日にも使える。",
        "晴れた。そしてまた雨が降った。",
    ],
    invalid={
        "値段は高いものの、⟦しかし⟧、よく売れる。": "値段は高いものの、よく売れる。",
        "雪が降ったため、⟦したがって⟧、電車は遅れた。": "雪が降ったため、電車は遅れた。",
        "この靴は高いですが、⟦でも⟧、丈夫です。": "この靴は高いですが、丈夫です。",
        "安い。⟦しかし、だが⟧、重い。": "安い。しかし、重い。",
        "軽い。⟦また、さらに⟧、値段も安い。": "軽い。また、値段も安い。",
        "雨だ。⟦そして、しかし⟧、試合は続く。": "雨だ。そして、試合は続く。",
        "雨だ。⟦したがって、そのため⟧試合は中止だ。": "雨だ。したがって試合は中止だ。",
    },
)
