"""A sentence that runs on through four or more clauses."""

from collections.abc import Iterator
from dataclasses import replace

from connective.checker.findings import Finding
from connective.checker.link_repairs import splitting
from connective.checker.links import WrittenLink, second_of_a_kind
from connective.checker.prose import Prose
from connective.checker.rules.rule import Rule
from connective.errors import Message

_FEWEST_CLAUSES = 4
# 年齢別に見ると only frames what follows, as a phrase would.
_VIEWPOINTS = ("見る", "みる", "考える", "考えます", "挙げる", "比較する")


def find(prose: Prose) -> Iterator[Finding]:
    for joint in prose.joints:
        written = prose.links_in(joint)
        run = [each for each in written if _closes_a_clause(each)]
        clauses = len(run) + 1
        if clauses < _FEWEST_CLAUSES or ("double-ga" in prose.rules and second_of_a_kind(written)):
            continue
        why = Message(
            f"This sentence runs on through {clauses} clauses. It would be easier to read as two.",
            f"一文に節が{clauses}個続いています。文を分けると読みやすくなります。",
        )
        middle = len(joint.text) / 2
        run.sort(key=lambda each: (not each.link.shows_tense, abs(each.split.end - middle)))
        splits = ((each, [split]) for each in run if (split := splitting(prose, each)))
        place, suggestions = next(splits, (run[0], []))
        yield replace(place.finding(why, suggestions), easy="文が長いです。二つに分けましょう。")


def _closes_a_clause(written: WrittenLink) -> bool:
    """With no comma, 見ながら or 行けば is read as part of the next clause."""
    link, split = written.link, written.split
    is_a_viewpoint = link.relation == "条件" and split.first.endswith(_VIEWPOINTS)
    is_part_of_a_list = link.word == "たり"
    return (split.has_comma or link.polite == "always") and not (
        is_a_viewpoint or is_part_of_a_list
    )


RULE = Rule(
    "run-on",
    Message("Run-on", "長い文"),
    "Links join four or more clauses into one sentence. Split it.",
    find,
    valid=[
        "雨が降ったが、風が弱いので、出かけた。",
        "本を読んだり、歌を歌ったり、絵をかいたり、昼寝をしたりします。",
    ],
    invalid={
        "熱が出たので、病院へ行った⟦が⟧、とても混んでいて、二時間も待ちました。": (
            "熱が出たので、病院へ行きました。しかし、とても混んでいて、二時間も待ちました。"
        ),
        "朝早く起きて、顔をよく洗っ⟦て⟧、パンを食べて、家を出た。": (
            "朝早く起きて、顔をよく洗った。そして、パンを食べて、家を出た。"
        ),
    },
)
