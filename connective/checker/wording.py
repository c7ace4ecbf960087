"""The connectives that can't stand beside each other."""

from connective.inventories.inventory import Connective
from connective.inventories.usage import synonyms_of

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
    is_synonym = words[0] == words[1] or words[1] in synonyms_of(words[0])
    return is_synonym or set(words) <= set(_CONJUNCTIONS.split())


# For a link that closes a clause, the connectives that would only say the same again.
_ECHOES = {
    "が けど けれど けれども のに": "しかし でも だが ですが ところが",
    "から ので": "だから ですから そのため なので",
}
ECHOES = {link: words.split() for links, words in _ECHOES.items() for link in links.split()}
