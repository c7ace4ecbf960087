"""Other words for a connective, and the words that it can't stand beside.

The inventory's relations are too wide for this: ただし and ちなみに share one.
"""

from connective.inventory import Connective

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
