"""The labelled pairs that a version recalls, beside what its head learned from them (kNN-LM).

A label is recalled for its own pair, and for a light edit of it: one with the same predicates and
negations, whose wording and vector are both close. The vector alone would not do, since 間に合った
and 間に合わなかった are as close as two pairs that differ in a noun.
"""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.japanese.text import normalise
from connective.japanese.words import Word, tag
from connective.pairs import Pair

_FILE = "memory.safetensors"
_FEATURES = 1024  # a sample this large gives the cosine to about 0.01, at 2 KB a label
_NGRAM_BUCKETS = 512
_LABEL_SHARE = 0.9  # of the answer, for a pair that is recalled in full
# Cosines at which recall begins, and at which it is full.
_WORDING = 0.55, 0.65
_MEANING = 0.62, 0.72
# 雨です → 雪です keeps a cosine over 0.95, where 有料です → 無料です falls under 0.85.
_FOR_ANOTHER_PREDICATE = 0.24
_NEGATIONS = ("ない", "無い", "ぬ", "ん", "まい")


@dataclass(frozen=True)
class Memory:
    keys: NDArray[np.uint8]  # [labels, 32]: each pair's key, as bytes
    predicates: NDArray[np.uint32]  # [labels, 2]: see `_predicates`
    vectors: NDArray[np.float16]  # [labels, features], standardised and of unit length
    ngrams: NDArray[np.float16]  # [labels, buckets], of unit length
    targets: NDArray[np.float16]  # [labels, the head's words]
    fitted: NDArray[np.bool_]  # [labels]: the head learned from it too

    @classmethod
    def of(cls, pairs: Sequence[Pair], standardised: Any, targets: Any, fitted: Any) -> "Memory":
        keys = np.frombuffer(bytes.fromhex("".join(pair.key for pair in pairs)), np.uint8)
        halves = (
            np.asarray(a, np.float16) for a in (_sampled(standardised), _ngrams(pairs), targets)
        )
        vectors, ngrams, soft = halves
        predicates = np.array(list(map(_predicates, pairs)), np.uint32)
        return cls(
            keys.reshape(-1, 32), predicates, vectors, ngrams, soft, np.asarray(fitted, bool)
        )

    @cached_property
    def rows(self) -> dict[str, int]:
        """By the pair's key."""
        return {key.tobytes().hex(): row for row, key in enumerate(self.keys)}

    def recall(self, pairs: Sequence[Pair], standardised: Any) -> NDArray[np.float64]:
        """[pairs, words]: the nearest label times its share of the answer, or zeros."""
        rows = np.array([self.rows.get(pair.key, -1) for pair in pairs])
        strength = (rows >= 0).astype(float)
        if not self.rows:
            return np.zeros((len(pairs), self.targets.shape[1]))
        for index in np.flatnonzero(rows < 0).tolist():
            same, same_nouns = (self.predicates == _predicates(pairs[index])).T
            if len(near := np.flatnonzero(same)):
                wording = self.ngrams[near] @ _ngrams([pairs[index]])[0]
                meaning = self.vectors[near] @ _sampled(standardised[index : index + 1])[0]
                meaning -= _FOR_ANOTHER_PREDICATE * ~same_nouns[near]
                share = np.interp(wording, _WORDING, (0, 1)) * np.interp(meaning, _MEANING, (0, 1))
                best = np.lexsort((wording + meaning, share))[-1]
                rows[index], strength[index] = near[best], share[best]
        return _LABEL_SHARE * strength[:, None] * self.targets[rows]

    def without(self, keys: Collection[str]) -> "Memory":
        kept = [row for key, row in self.rows.items() if key not in keys]
        return Memory(*(getattr(self, field.name)[kept] for field in fields(self)))

    def save(self, folder: Path) -> None:
        arrays = {
            field.name: np.ascontiguousarray(getattr(self, field.name)) for field in fields(self)
        }
        with replacing(folder / _FILE) as draft:
            draft.write_bytes(save(arrays))

    @classmethod
    def load(cls, folder: Path) -> "Memory | None":
        """None for a version that recalls nothing."""
        try:
            arrays: dict[str, Any] = load((folder / _FILE).read_bytes())
            return cls(**arrays)
        except FileNotFoundError:
            return None
        except (SafetensorError, TypeError) as error:
            raise TsunagiError(f"The model in {folder} is damaged: {error}.") from error


def _predicates(pair: Pair) -> tuple[int, int]:
    """Hashes of the verbs, adjectives and negations, in any form, and of the nouns in 〜だ."""
    parts, nouns = [], []
    for sentence in pair.first, pair.second:
        words = tag(normalise(sentence))
        for word, following in pairwise(words):
            if word.lemma in _NEGATIONS and word.pos in ("助動詞", "形容詞"):
                parts.append("ない")
            elif word.pos in ("動詞", "形容詞") and word.subtype == "自立":
                # ない is ある's negative, and でありません is でない's polite form.
                parts += [word.lemma] * (word.lemma != "ある")
            elif word.subtype == "形容動詞語幹" or (word.pos, following.lemma) == ("名詞", "する"):
                parts.append(word.surface)
        noun = _noun_predicate(words)
        parts += ["ない"] * noun.startswith(tuple("不無非未")) + ["。"]
        nouns.append(noun)
    return zlib.crc32(" ".join(parts).encode()), zlib.crc32(" ".join(nouns).encode())


def _noun_predicate(words: list[Word]) -> str:
    """The noun that a sentence ends on, but for its copula and particles; "" if there is none."""
    from_the_end = dropwhile(lambda w: w.pos in ("助詞", "助動詞", "記号"), reversed(words))
    noun = takewhile(lambda word: word.pos in ("名詞", "接頭詞"), from_the_end)
    return "".join(reversed([word.surface for word in noun]))


def _sampled(standardised: Any) -> NDArray[np.float32]:
    rows = np.asarray(standardised, np.float32)
    return _unit(rows[:, :: ceil(rows.shape[1] / _FEATURES)])


def _ngrams(pairs: Sequence[Pair]) -> NDArray[np.float32]:
    """Each sentence's characters and bigrams, hashed with signs so that clashes cancel."""
    rows = np.zeros((len(pairs), _NGRAM_BUCKETS), np.float32)
    for row, pair in zip(rows, pairs, strict=True):
        for side, text in enumerate(normalise(s)[:-1] for s in (pair.first, pair.second)):
            for ngram in {*text, *(text[at : at + 2] for at in range(len(text) - 1))}:
                code = zlib.crc32(ngram.encode(), side)
                row[code % _NGRAM_BUCKETS] += 1 if code >> 31 else -1
    return _unit(rows)


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-6)
