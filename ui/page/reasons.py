"""The sentences behind Why? that are about this pair. What is said of a word is in its note."""

from connective.errors import Message
from connective.inference.alternatives import Verdict
from connective.inference.result import Prediction
from connective.inventories.inventory import GROUPS_IN_ENGLISH, Connective

# {0} is the word that was asked about, and {1} the model's.
_VERDICTS: dict[Verdict, Message] = {
    "ungrammatical": Message("Grammar speaks against it.", "文法の点で合いません。"),
    "jars": Message("Its style doesn't match.", "文体が合いません。"),
    "fits": Message("{0} probably fits too.", "「{0}」もおそらく使えます。"),
    "possible": Message(
        "The model finds {0} possible too. Choose by what you mean to say.",
        "モデルは「{0}」もありうると見ています。言いたいことに合わせて選んでください。",
    ),
    "rarer": Message(
        "{0} can often stand for {1}, but the model finds it much less likely here.",
        "「{0}」は「{1}」の代わりに使えることも多い語ですが、モデルはここでの確率をかなり低く見ています。",
    ),
    "unlikely": Message(
        "The model finds {0} much less likely here than {1}.",
        "モデルは、ここでの「{0}」の確率を「{1}」よりかなり低く見ています。",
    ),
    "unscored": Message(
        "{0} wasn't among the words that the model chose from.",
        "「{0}」は、モデルが比べた候補に入っていません。",
    ),
}
_REGISTERS = {
    "formal": Message("It leans to formal writing.", "改まった文章に向く語です。"),
    "casual": Message("It leans to conversation.", "話し言葉に向く語です。"),
    "polite": Message("It is polite.", "丁寧な語です。"),
    "plain": Message("It leans to writing in だ and である.", "「だ・である」体に向く語です。"),
    "literary": Message("It is bookish.", "文語的な語です。"),
}


def verdict(kind: Verdict, word: str, lead: str) -> Message:
    return Message(*(text.format(word, lead) for text in _VERDICTS[kind]))


def register(connective: Connective) -> Message | None:
    return _REGISTERS.get(connective.register)


def doubt(shown: Prediction) -> Message | None:
    word, group = shown.lead, shown.inventory.group_of(shown.lead)
    if shown.certainty == "word":
        return None
    if shown.is_sure_of_lead_group:
        english = GROUPS_IN_ENGLISH.get(group, group)
        return Message(
            f"The model is surer of the relation, {english}, than of the word.",
            f"モデルは、語そのものより「{group}」という関係のほうに確信があります。",
        )
    return Message(
        f"The model is unsure, and {word} is only its best guess. Check it against what you mean.",
        f"モデルは迷っていて、「{word}」は推測にすぎません。言いたいことに合うか確かめてください。",
    )


def cues(phrases: list[str]) -> Message:
    quoted = "".join(f"「{phrase}」" for phrase in phrases)
    return Message(f"The model relied most on {quoted}.", f"モデルの主な手がかりは{quoted}です。")
