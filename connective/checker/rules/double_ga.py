"""が or ので twice in one sentence, which then turns twice and leaves its point unclear."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.link_repairs import splitting
from connective.checker.links import second_of_a_kind
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        if not (two := second_of_a_kind(prose.links_in(joint))):
            continue
        first, second = two
        both = f"{first.spelling}…{second.spelling}"
        why = Message(
            f"{both} joins clauses twice in the same way, so the sentence's point is hard to "
            "follow. End the sentence at one of them.",
            f"一文に「{both}」と同じつなぎ方が二度あり、論旨が追いにくくなります。"
            "どちらかで文を切ってください。",
        )
        split = splitting(prose, second) or splitting(prose, first)
        easy = f"一つの文に「{both}」があります。文を二つに分けましょう。"
        yield replace(second.finding(why, [split] if split else []), easy=easy)


RULE = Rule(
    "double-ga",
    Message("Link twice", "つなぎの反復"),
    "が or けど joins clauses twice in one sentence, or ので or から does. End the sentence at one "
    "of them.",
    find,
    valid=[
        "雨が降ったが、風が弱いので出かけた。",
        "安いです。ですが、重いですが、丈夫です。",
        "雨が降ろうが槍が降ろうが、出かける。",
        "彼は「行きたいが、無理だ」と言ったが、結局は来た。",
        "すみませんが、少し遅れますが、先に始めてください。",
    ],
    invalid={
        "今日は早朝に出発したが、渋滞に巻き込まれた⟦が⟧、会議には間に合った。": (
            "今日は早朝に出発したが、渋滞に巻き込まれた。しかし、会議には間に合った。"
        ),
        "行きたいけど、お金がない⟦けど⟧、何とかするよ。": (
            "行きたいけど、お金がない。でも、何とかするよ。"
        ),
        "雪が降ったので、道が危険⟦なので⟧、歩いてください。": (
            "雪が降ったので、道が危険です。ですから、歩いてください。"
        ),
    },
)
