"""Find the connective that a sentence opens with. The page and the miner share this rule.

A comma after the word settles it. Without one, the inventory's `bare` column says what it takes:

    always   the word ends at a word boundary, and no particle or suffix hangs on it (一方の)
    tagged   and ipadic calls it a conjunction (それで遅れた, but not それでいい)
    clause   and a clause follows, not a word that it modifies as an adverb (ただ一人, そこで待つ)
    topic    and that clause has a topic, since また雨が降った means "again"
    comma    nothing is enough: the word is too often something else (次に来る人)
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from connective.japanese.text import fold
from connective.japanese.words import Word, tag

if TYPE_CHECKING:
    from connective.inventories.inventory import Connective, Inventory

_LEADING_COMMAS = re.compile(r"[\s、,，､]*")
# Compounds that ipadic cuts in two.
_COMPOUNDS = (
    "一方通行",
    "一方向",
    "ただ今",
    "ただ乗り",
    "ただ働き",
    "ただ者",
    "ただ事",
    "ただ酒",
    "ただ飯",
    "でもない",
    "なお一層",
    "なおいっそう",
    "その結果発表",
)
# A verdict on what それ stands for, which makes それでも no connective: それでもよい.
_VERDICT = re.compile(
    "(?:よ|良|い|よろし|宜し)(?:い|かった)(?:[。!?]|$|で[すし]|[のとかねよなんわさがけし]|だろ)|[構かま]+[わい](?:な|ま)|"
    "(?:大丈夫|結構|けっこう|平気|十分|だめ|ダメ|駄目|OK|問題)(?:[。!?だ]|$|で[すし]|ない|あり)"
)


class Opening(NamedTuple):
    connective: str
    rest: str  # in the writer's own characters, without the connective and its comma
    has_comma: bool


def find_opening(sentence: str, inventory: "Inventory") -> Opening | None:
    folded = fold(sentence).lstrip("、")
    if not folded.startswith(inventory.longest_first):
        return None
    for word in inventory.longest_first:
        if folded.startswith(word):
            after = folded[len(word) :]
            has_comma = after.startswith("、")
            if has_comma or not after.strip("。") or _stands_bare(inventory[word], folded):
                return Opening(word, _without(word, sentence), has_comma)
    return None


def bare(sentence: str, inventory: "Inventory") -> str:
    opening = find_opening(sentence, inventory)
    return opening.rest if opening and opening.rest else sentence


def _without(word: str, sentence: str) -> str:
    ends = range(len(word), len(sentence))
    end = next((i for i in ends if fold(sentence[:i]).lstrip("、,") == word), len(sentence))
    return _LEADING_COMMAS.sub("", sentence[end:], count=1)


def _stands_bare(connective: "Connective", sentence: str) -> bool:
    if connective.bare == "comma" or sentence.startswith(_COMPOUNDS):
        return False
    if _VERDICT.match(sentence, len(connective.word)) and connective.word.startswith("それで"):
        return False
    own: list[Word] = []
    rest = tag(sentence)
    while rest and sum(len(word.surface) for word in own) < len(connective.word):
        own.append(rest.pop(0))
    if "".join(word.surface for word in own) != connective.word or not rest:
        return False
    if rest[0].pos in ("助詞", "助動詞") or rest[0].subtype in ("接尾", "非自立"):
        return False
    if connective.bare == "tagged":
        return own[0].pos == "接続詞"
    if connective.bare == "clause" and own[0].pos in ("名詞", "副詞") and rest[0].pos == "形容詞":
        return False  # ただ寒い日が続く
    return connective.bare == "always" or _is_clause(rest, needs_topic=connective.bare == "topic")


def _is_clause(words: list[Word], needs_topic: bool) -> bool:
    if words[0].pos == "動詞" or words[0].subtype == "数":
        return False
    if needs_topic and words[0].pos in ("形容詞", "副詞"):
        return False  # さらに大きい家は
    particles = {word.surface for word in words if word.pos == "助詞"}
    if words[0].subtype == "副詞可能":  # また明日も
        return "は" in particles
    if needs_topic:
        return bool(particles & {"は", "も"})
    return bool(particles & {"は", "も", "が", "を"})
