"""The same connective at the head of two sentences running."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from connective.checker.findings import Finding
from connective.checker.prose import Prose
from connective.checker.rules import repeated
from connective.checker.rules.rule import Rule
from connective.errors import Message


def find(prose: Prose) -> Iterator[Finding]:
    for run in prose.runs:
        if len(run) >= repeated.RUN and repeated.RULE.name in prose.rules:
            continue  # one fault gets one finding
        for last, joint in pairwise(run):
            assert joint.connective
            lists_options = joint.connective.relation == "選択"  # あるいは…。あるいは…
            if joint.before is last and not lists_options:
                why = Message(
                    f"{last.word} also opens the sentence before.",
                    f"直前の文も「{last.word}」で始まっています。",
                )
                is_needless = joint.sentence.opens_paragraph and joint.connective.relation == "添加"
                finding = prose.at_opening(joint, why, prose.synonyms(joint), is_needless)
                yield replace(finding, easy=f"前の文でも「{last.word}」を使っています。")


RULE = Rule(
    "consecutive",
    Message("Twice running", "連続"),
    "One connective opens two sentences running. Leave one out, or use another word.",
    find,
    valid=[
        "安い。しかし、重い。色は白だ。しかし、汚れやすい。",
        "電話で申し込む。あるいは、手紙を出す。あるいは、窓口へ行く。",
    ],
    invalid={
        "この机は安い。しかし、重い。⟦しかし⟧、丈夫だ。": (
            "この机は安い。しかし、重い。だが、丈夫だ。"
        ),
        "安いです。しかし重いです。⟦しかし⟧丈夫です。": (
            "安いです。しかし重いです。でも、丈夫です。"
        ),
    },
)
