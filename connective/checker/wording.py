"""The connectives that can't stand beside each other."""

from connective.inventories.inventory import Connective
from connective.inventories.usage import synonyms_of
from connective.japanese.links import Link, links

# These join two sentences and do nothing else, so none can follow another as an adverb might.
_CONJUNCTIONS = """
しかし だが ですが でも ところが けれども けれど だけど しかしながら ただし なお ちなみに
そして しかも また
だから ですから なので したがって よって ゆえに つまり すなわち さて ところで
"""
_SET_PHRASES = {
    ("そして", "また"),
    ("なお", "また"),
    ("さて", "では"),
    ("しかし", "なお"),
    ("そして", "だから"),
    ("つまり", "だから"),
}


def stack_badly(first: Connective, second: Connective, second_has_comma: bool = True) -> bool:
    """しかし、だが does. しかし、一方で doesn't: its second word adds something."""
    words = first.headword, second.headword
    if words in _SET_PHRASES or (words[1] in ("また", "さらに", "なお") and not second_has_comma):
        return False  # with no comma, these three may be "again", "even more" and "still"
    is_synonym = words[0] == words[1] or words[1] in synonyms_of(words[0])
    return is_synonym or set(words) <= set(_CONJUNCTIONS.split())


def echoes(link: Link, connective: Connective) -> bool:
    """Whether the connective only says again what the link has said, as in 難しいが、しかし.

    ても、それでも and し、それに are idiomatic, so only a stated contrast or reason counts.
    """
    if link.relation not in ("逆接", "理由") or not link.shows_tense:
        return False
    plainest = next(each for each in links().values() if each.relation == link.relation)
    return any(connective.headword in synonyms_of(each.connective) for each in (link, plainest))
