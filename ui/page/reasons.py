"""The sentences behind Why?: what a connective expresses, and how it differs from another."""

from connective.errors import Message
from connective.inventories.inventory import SOMETHING_ELSE, Connective

# Each completes "X says that …" and 「X」は….
_RELATIONS = {
    "順接": Message(
        "the second sentence results from the first", "前の文を原因や理由として、結果を述べます"
    ),
    "逆接": Message(
        "the second sentence goes against what the first leads you to expect",
        "前の文から予想されることに反する内容を続けます",
    ),
    "添加": Message("the second sentence adds to the first", "前の文に事柄を付け加えます"),
    "対比": Message(
        "two things are set side by side, and differ", "二つの事柄を比べて違いを示します"
    ),
    "選択": Message("the two sentences are alternatives", "前の文と後の文のどちらかを選ばせます"),
    "換言": Message(
        "the second sentence restates or sums up the first",
        "前の文を言い換えたり、まとめたりします",
    ),
    "例示": Message(
        "the second sentence is an instance of the first", "前の文の具体例や裏づけを挙げます"
    ),
    "補足": Message(
        "the second sentence adds a note or a condition", "前の文に条件や説明を補います"
    ),
    "理由": Message(
        "the second sentence is the reason for the first", "前の文の理由を後から述べます"
    ),
    "順序": Message("things come one after another", "物事を順に並べます"),
    "条件": Message(
        "the second sentence holds on a condition that the first sets",
        "前の文を条件として、その場合のことを述べます",
    ),
    "転換": Message("the topic changes", "話題を変えます"),
}
_REGISTERS = {
    "neutral": Message("suits any style", "文体を選びません"),
    "formal": Message("belongs to formal writing", "改まった文章に向きます"),
    "casual": Message("belongs to conversation", "話し言葉に向きます"),
    "polite": Message("goes with です・ます", "「です・ます」体に合います"),
    "plain": Message("goes with だ・である", "「だ・である」体に合います"),
    "literary": Message("is literary", "文語的です"),
}


def meaning(connective: Connective) -> Message:
    word, relation, gloss = connective.word, connective.relation, connective.gloss
    en, ja = (f" (“{gloss.en}”)", f"（{gloss.ja}）") if gloss.en else ("", "")
    if says := _RELATIONS.get(relation):
        return Message(
            f"{word}{en} marks {relation}: it says that {says.en}.",
            f"「{word}」{ja}は{relation}の語で、{says.ja}。",
        )
    if relation == SOMETHING_ELSE:
        return Message(
            f"{word} isn't in the inventory, so its relation is unknown.",
            f"「{word}」は未登録の語のため、関係は分かりません。",
        )
    return Message(
        f"{word}{en} is in the group {relation}.", f"「{word}」{ja}は「{relation}」の語です。"
    )


def difference(word: Connective, runner_up: Connective) -> Message:
    if SOMETHING_ELSE in (word.relation, runner_up.relation):
        en, ja = meaning(runner_up)
        return Message(f"The runner-up is {runner_up.word}. {en}", f"次点の{ja}")
    if runner_up.relation != word.relation:
        en, ja = meaning(runner_up)
        return Message(f"The runner-up would mean something else. {en}", f"次点の{ja}")
    other, gloss = runner_up.word, runner_up.gloss
    en = f"The runner-up, {other}, marks the same relation"
    ja = f"次点の「{other}」も同じ{word.relation}の語で"
    en += f", with the sense “{gloss.en}”." if gloss.en else "."
    ja += f"、「{gloss.ja}」という働きがあります。" if gloss.ja else "す。"
    ours, theirs = (_REGISTERS.get(each.register) for each in (word, runner_up))
    if ours and theirs and ours != theirs:
        en += f" {word.word} {ours.en}, while {other} {theirs.en}."
        ja += f"「{word.word}」は{ours.ja}が、「{other}」は{theirs.ja}。"
    return Message(en, ja)


def cues(phrases: list[str]) -> Message:
    if not phrases:
        return Message(
            "No single phrase points to it: it comes from the two sentences as a whole.",
            "特定の語句ではなく、二つの文の全体から判断しました。",
        )
    quoted = [f"「{phrase}」" for phrase in phrases]
    return Message(
        f"What points to it most: {''.join(quoted)}.", f"主な手がかりは{''.join(quoted)}です。"
    )
