"""接続助詞 が twice in one sentence, which then turns twice and leaves its point unclear."""

import re
from collections.abc import Iterator

from connective.checker.findings import Finding
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.data import read_data
from connective.errors import Message

_AFTER_A_PREDICATE = re.compile(r"(?<=[うくぐすつぬぶむるいただん])が")
# Set phrases, and words that ipadic takes for a predicate, whose が makes no turn.
_NOT_A_TURN = [re.compile(row["pattern"]) for row in read_data("ga-phrases.csv")]
_ASIDE = re.compile(r"[（(][^（()）]*[）)]")
_WHY = Message(
    "This is the second が that joins clauses in one sentence, so its point is hard to follow. "
    "End the sentence at one of them.",
    "接続助詞の「が」が一文に二度あり、論旨が追いにくくなります。どちらかで文を切ってください。",
)


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        candidates = [match.start() for match in _AFTER_A_PREDICATE.finditer(joint.text)]
        if len(candidates) < 2:
            continue
        spans = (found.span() for p in (*_NOT_A_TURN, _ASIDE) for found in p.finditer(joint.text))
        apart = {at for span in spans for at in range(*span)}
        joining = [
            at
            for at in candidates
            if at >= (joint.opener.end if joint.opener else 0)  # not that of ですが
            and at not in apart
            and (word := joint.words.get(at))
            and (word.surface, word.subtype) == ("が", "接続助詞")
            and joint.is_own(at)
        ]
        for at in joining[1:2]:
            yield joint.finding(at, at + 1, _WHY)


RULE = Rule(
    "double-ga",
    Message("が twice", "「が」の重複"),
    "The particle が joins clauses twice in one sentence. End the sentence at one of them.",
    find,
    valid=[
        "雨が降ったが、風が弱いので出かけた。",
        "安いです。ですが、重いですが、丈夫です。",
        "雨が降ろうが槍が降ろうが、出かける。",
        "彼は「行きたいが、無理だ」と言ったが、結局は来た。",
    ],
    invalid={"今日は早朝に出発したが、渋滞に巻き込まれた⟦が⟧、会議には間に合った。": None},
)
