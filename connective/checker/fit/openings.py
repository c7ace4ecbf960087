"""Whether a sentence is tied to the one before it already, so that a connective would be a second.

The inventory can't list every such opening, so they are told by their form. A doubtful one counts
as tied: a hint that is lost costs less than a fix that reads しかし、その一方で.
"""

import re
from itertools import pairwise

from connective.inventories.inventory import Inventory
from connective.japanese.text import fold
from connective.japanese.words import Word, tag

_DEMONSTRATIVE = re.compile(
    "[こそ](?:[のれこう]|んな|ちら|っち|いつ)|あ(?:[のれあ]|んな|そこ|ちら)|かかる|かよう|かく[のしも]|[其此斯]"
)
# Nouns and verbs that point back, and do so with no comma after them.
_POINTING_BACK = re.compile(
    "他方|[反半]面|片や|対[しす照]|反対|逆|結[果論局]|以[上来後降]|[上前][記述]|先述|[前後]者|同[様時じ]|"
    "要[はす]|換言|言い[換か]|いいかえ|[一実]?例[とをえ]|具体|理由|原因|ほか|他[にのは]|加え|[併合あ]わ?せて|"
    "[代か]わり|お[陰蔭]|残念|幸[いか運]|不幸|当然|実[際はの]|現[に実]|最[初後終]|[初始は]じ?めに|次[にいはの]|続[いく]|"
    "第[一二三四五1-5][には]|[一二三1-3]つ目|もう[一1ひ]|ひいては|挙げ?句|然[しるれ]|併し|而[しも]|しかる|さすれ|さらば"
)
_LEADING_MARKS = re.compile(r"^[\W_]+")
_ASIDE_CHARACTERS = 10
_CLAUSE_OPENERS = ("接続詞", "副詞", "感動詞", "フィラー", "助詞", "助動詞")


def opens_with_a_link(sentence: str, inventory: Inventory) -> bool:
    text = _LEADING_MARKS.sub("", fold(sentence))
    if not text or text.startswith(inventory.longest_first):
        return True
    if _DEMONSTRATIVE.match(text) or _POINTING_BACK.match(text):
        return True
    words = tag(text)
    return words[0].pos in _CLAUSE_OPENERS or _is_aside(text) or _after_topic(words, inventory)


def _is_aside(text: str) -> bool:
    """A short phrase before a comma that is no subject or topic: 裏を返せば、 翌日、"""
    lead, comma, _ = text.partition("、")
    is_topic = lead.endswith(("は", "が", "を")) and not lead.endswith(("には", "ては"))
    return bool(comma) and len(lead) <= _ASIDE_CHARACTERS and not is_topic


def _after_topic(words: list[Word], inventory: Inventory) -> bool:
    """A connective may stand after the topic: 政府はしかし、 妹は一方で."""
    for at, (word, following) in enumerate(pairwise(words)):
        if word.subtype == "係助詞":
            rest = words[at + 1 + (following.surface == "、") :]
            heads = ("".join(w.surface for w in rest[:count]) for count in range(1, 5))
            return any(len(head) > 1 and head in inventory for head in heads)
    return False
