"""Other ways to write a connective, and other words for it.

The inventory's relations are too wide for this: ただし and ちなみに share one.
"""

from connective.inventory import Connective
from connective.japanese.words import Word

# One word with one reading each. The inventory's `spelling_of` also joins variants that sound
# different, such as これに対し and これに対して, and a text may well use both of those.
_SPELLINGS = """
たとえば 例えば / したがって 従って / ゆえに 故に / それゆえ それ故 / そのため その為
このため この為 / とはいえ とは言え / さらに 更に / そのうえ その上 / そのうえで その上で
おなじく 同じく / いっぽう 一方 / そのかわり その代わり / すなわち 即ち / なお 尚 / ただし 但し
なぜなら 何故なら / なぜならば 何故ならば / また 又 / または 又は / および 及び / ならびに 並びに
もしくは 若しくは / あるいは 或いは 或は / かつ 且つ / しかし 然し 併し / しかも 然も
ちなみに 因みに / もっとも 尤も / おって 追って / ついては 就いては / ところが 所が
ところで 所で / まず 先ず / むしろ 寧ろ
"""
# Words that can stand for each other, in any register, the most usual first.
_SYNONYMS = """
しかし だが ですが ところが けれども しかしながら でも が だけど けど けれど ですけど されど
それなのに にもかかわらず なのに / ただし ただ もっとも / なお ちなみに
そのため したがって このため だから ですから ですので なので それで で よって ゆえに それゆえ
このように こうして というわけで かくして / その結果 これにより その結果として
すると そうすると そうしたら そしたら / そして それから そうして
また さらに 加えて そのうえ しかも それに それと あと おまけに
一方 これに対して それに対して 他方 一方で その一方で かたや / あるいは または もしくは
つまり すなわち 言い換えると 要するに / 例えば 具体的には / なぜなら というのも というのは だって
それなら ならば だったら / そうしないと でなければ でないと さもなければ
では それでは さて じゃあ じゃ / いずれにせよ ともあれ とにかく / そういえば そういや
"""


def _groups(table: str) -> dict[str, list[str]]:
    groups = [group.split() for group in table.replace("\n", "/").split("/")]
    return {word: group for group in groups for word in group}


SPELLINGS = _groups(_SPELLINGS)
SYNONYMS = _groups(_SYNONYMS)

# These join two sentences and do nothing else, so none can follow another as an adverb might.
_CONJUNCTIONS = """
しかし だが ですが でも ところが けれども けれど だけど しかしながら ただし なお ちなみに
そして しかも また
だから ですから なので したがって よって ゆえに そこで つまり すなわち さて ところで
"""
_SET_PHRASES = {("そして", "また"), ("なお", "また"), ("さて", "では"), ("しかし", "なお")}


def stack_badly(first: Connective, second: Connective, second_has_comma: bool = True) -> bool:
    """しかし、だが does. しかし、一方で doesn't: its second word adds something."""
    words = first.headword, second.headword
    if words in _SET_PHRASES or (words[1] in ("また", "さらに", "なお") and not second_has_comma):
        return False  # with no comma, these three may be "again", "even more" and "still"
    is_synonym = words[0] == words[1] or words[1] in SYNONYMS.get(words[0], ())
    return is_synonym or set(words) <= set(_CONJUNCTIONS.split())


# These stand between two nouns too. Any other must open a clause to count as a connective.
_BETWEEN_NOUNS = ("および", "ならびに", "または", "もしくは", "あるいは", "かつ", "たとえば")
_ADVERBS_TOO = ("さらに", "いっぽう", "もっとも", "おって")


def is_conjunction(word: str, tagged: Word | None, before: str, after: str) -> bool:
    """Whether `word` is one in the middle of a sentence, where ipadic's say is not enough."""
    kana = SPELLINGS.get(word, [word])[0]
    if not tagged or tagged.surface != word or kana in _ADVERBS_TOO:
        return False
    if kana == "および":  # ipadic often mistakes it for the verb of 全国に及び, and that for it
        is_verb = before.endswith(("に", "にも", "まで", "へ", "が", "は", "も"))
        return not (is_verb or after.startswith(("ま", "も", "腰", "つ", "にな")))
    if tagged.pos != "接続詞":
        return False
    opens_a_clause = not before or before.rstrip().endswith((*"、,，（(",))
    return kana in _BETWEEN_NOUNS or opens_a_clause
