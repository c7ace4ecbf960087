"""One connective for the third time, each use at most two sentences after the last."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message

RUN = 3


def find(prose: Prose) -> Iterator[Finding]:
    for run in prose.runs:
        for count, joint in enumerate(run[RUN - 1 :], RUN):
            why = Message(
                f"{joint.word} has now opened {count} sentences in close succession.",
                f"「{joint.word}」で始まる文が、近くに{count}回続いています。",
            )
            finding = prose.at_opening(joint, why, prose.synonyms(joint), is_better_without=True)
            yield replace(finding, easy=f"「{joint.word}」を{count}回つづけて使っています。")


RULE = Rule(
    "repeated",
    Message("Repeated", "多用"),
    "One connective opens three sentences in close succession. Leave it out, or use another word.",
    find,
    valid=[
        "電池で動く。また、軽い。また、安い。",
        "電池で動く。また、軽い。さらに、丈夫だ。また、安い。",
        "電池で動く。また、軽い。また、丈夫だ。色は白だ。形は丸い。また、安い。",
    ],
    invalid={
        "電池で動く。また、軽い。また、丈夫だ。⟦また⟧、安い。": (
            "電池で動く。また、軽い。また、丈夫だ。安い。"
        ),
        "例えば、犬だ。よく走る。たとえば、猫だ。⟦例えば⟧、鳥だ。": (
            "例えば、犬だ。よく走る。たとえば、猫だ。鳥だ。"
        ),
    },
)
