"""Pairs of sentences, and mining them from running text.

It may import `inventories` and anything below it.
"""

from connective.pairs.pair import Pair

__all__ = ["Pair"]
