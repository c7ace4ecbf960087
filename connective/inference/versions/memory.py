"""The labelled pairs that a version recalls, beside what its head learned from them (kNN-LM).

A label is recalled for its own pair, and for a light edit of it: one with the same predicates and
negations, whose wording and vector are both close. The vector alone would not do, since 間に合った
and 間に合わなかった are as close as two pairs that differ in a noun. Another noun can reverse the
sense too (中止になった, 続行になった), so the model must also see the same relation in both pairs.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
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
from connective.pairs.pair import Pair

_FILE = "memory.safetensors"
_FEATURES = 1024  # a sample this large gives the cosine to about 0.01, at 2 KB a label
_NGRAM_BUCKETS = 512
_LABEL_SHARE = 0.9  # of the answer, for a pair that is recalled in full
# Cosines at which recall begins, and at which it is full.
_WORDING = 0.55, 0.65
_MEANING = 0.62, 0.72
# 雨です → 雪です keeps a cosine over 0.95, where 有料です → 無料です falls under 0.85.
_FOR_ANOTHER_PREDICATE = 0.24
# The Hellinger distance between the model's relations for two pairs. With the default model,
# nearly all nouns that keep the sense stay under it.
_ANOTHER_RELATION = 0.2
_FUNCTION_WORDS = ("助詞", "助動詞", "記号")
_SKETCH = ("predicates", "content", "vectors", "ngrams", "answers")
_NEGATIONS = ("ない", "無い", "ぬ", "ん", "まい")


@dataclass(frozen=True)
class Memory:
    keys: NDArray[np.uint8]  # [labels, 32]: each pair's key, as bytes
    targets: NDArray[np.float16]  # [labels, the head's words]
    fitted: NDArray[np.bool_]  # [labels]: the head learned from it too
    is_test: NDArray[np.bool_]  # [labels]: it is not recalled while the version is measured
    is_imported: NDArray[np.bool_]  # [labels]: it came with a shared version
    has_sketch: NDArray[np.bool_]  # [labels]: without one, it is recalled for its own pair alone
    # The sketches, by which a light edit is known.
    predicates: NDArray[np.uint32]  # [sketches, 2]: see `_predicates`
    content: NDArray[np.uint32]  # [sketches]: see `_content`
    vectors: NDArray[np.float16]  # [sketches, features], standardised and of unit length
    ngrams: NDArray[np.float16]  # [sketches, buckets], of unit length
    answers: NDArray[np.float16]  # [sketches, the head's words]: the head's own; zeros if unknown

    @classmethod
    def of(
        cls,
        pairs: Sequence[Pair],
        standardised: Any,
        targets: Any,
        fitted: Any,
        answers: Any = None,
        is_test: Any = False,
    ) -> "Memory":
        """`standardised` and `answers` may cover just the first pairs, which get the sketches."""
        keys = np.frombuffer(bytes.fromhex("".join(pair.key for pair in pairs)), np.uint8)
        sketched, targets = pairs[: len(standardised)], np.asarray(targets, np.float16)
        if answers is None:
            answers = np.zeros_like(targets[: len(sketched)])
        return cls(
            keys=keys.reshape(-1, 32),
            targets=targets,
            fitted=np.asarray(fitted, bool),
            is_test=np.full(len(pairs), is_test, bool),
            is_imported=np.zeros(len(pairs), bool),
            has_sketch=np.arange(len(pairs)) < len(sketched),
            predicates=np.array(list(map(_predicates, sketched)), np.uint32).reshape(-1, 2),
            content=np.array(list(map(_content, sketched)), np.uint32),
            vectors=_sampled(standardised).astype(np.float16),
            ngrams=_ngrams(sketched).astype(np.float16),
            answers=np.asarray(answers, np.float16),
        )

    @cached_property
    def rows(self) -> dict[str, int]:
        """By the pair's key."""
        return {key.tobytes().hex(): row for row, key in enumerate(self.keys)}

    def _row_of(self, pair: Pair) -> int:
        """-1 if it has none. An older version may hold the pair under its former key."""
        return next((self.rows[key] for key in pair.keys if key in self.rows), -1)

    def fitted_words(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The key and the best word of each label that the head learned from."""
        best = self.targets.argmax(1)
        return ((key, words[best[row]]) for key, row in self.rows.items() if self.fitted[row])

    def recall(
        self, pairs: Sequence[Pair], standardised: Any, answers: Any, relations: Any
    ) -> NDArray[np.float64]:
        """[pairs, words]: the nearest label times its share of the answer, or zeros.

        `answers` are the head's own, and `relations` is [words, relations].
        """
        if not self.rows:
            return np.zeros((len(pairs), self.targets.shape[1]))
        rows = np.array([self._row_of(pair) for pair in pairs])
        strength, sketched = (rows >= 0).astype(float), np.flatnonzero(self.has_sketch)
        words = self.answers.shape[1]  # the project may have gained some since
        answers, relations = np.asarray(answers)[:, :words], np.asarray(relations)[:words]
        for index in np.flatnonzero(rows < 0).tolist():
            same, same_nouns = (self.predicates == _predicates(pairs[index])).T
            if len(near := np.flatnonzero(same)):
                wording = self.ngrams[near] @ _ngrams([pairs[index]])[0]
                meaning = self.vectors[near] @ _sampled(standardised[index : index + 1])[0]
                meaning -= _FOR_ANOTHER_PREDICATE * ~same_nouns[near]
                share = np.interp(wording, _WORDING, (0, 1)) * np.interp(meaning, _MEANING, (0, 1))
                # A particle sways the model (は towards 逆接), but leaves the sense as it is.
                is_reworded = self.content[near] != _content(pairs[index])
                then, now = self.answers[near] @ relations, answers[index] @ relations
                share[is_reworded & _differ(then, now)] = 0
                best = np.lexsort((wording + meaning, share))[-1]
                rows[index], strength[index] = sketched[near[best]], share[best]
        return _LABEL_SHARE * strength[:, None] * self.targets[rows]

    def may_recall(self, pair: Pair) -> bool:
        """As far as the wording tells, without the pair's vector."""
        near = self.predicates[:, 0] == _predicates(pair)[0]
        wording = self.ngrams[near] @ _ngrams([pair])[0]
        return self._row_of(pair) >= 0 or bool((wording > _WORDING[0]).any())

    def where(self, is_kept: NDArray[np.bool_]) -> "Memory":
        masks = dict.fromkeys(_SKETCH, is_kept[self.has_sketch])
        return Memory(**{name: a[masks.get(name, is_kept)] for name, a in self._arrays.items()})

    def without(self, keys: Collection[str]) -> "Memory":
        return self.where(np.array([key.tobytes().hex() not in keys for key in self.keys], bool))

    def without_sketches(self) -> "Memory":
        """For another encoder, whose vectors can't be compared with these."""
        emptied = {name: getattr(self, name)[:0] for name in _SKETCH}
        return replace(self, has_sketch=np.zeros_like(self.has_sketch), **emptied)

    def as_imported(self) -> "Memory":
        everywhere = np.ones_like(self.fitted)
        return replace(self, is_imported=everywhere, fitted=~everywhere)

    def __add__(self, other: "Memory") -> "Memory":
        """The two share no pair, and have the same words."""
        arrays = self._arrays
        for name, more in other._arrays.items():
            if len(more):
                arrays[name] = np.concatenate([arrays[name], more]) if len(arrays[name]) else more
        return Memory(**arrays)

    @property
    def _arrays(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def save(self, folder: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in self._arrays.items()}
        with replacing(folder / _FILE) as draft:
            draft.write_bytes(save(arrays))

    @classmethod
    def load(cls, folder: Path) -> "Memory | None":
        """None for a version that recalls nothing."""
        try:
            memory = cls(**_upgraded(load((folder / _FILE).read_bytes())))
            for name, array in memory._arrays.items():
                rows = memory.has_sketch.sum() if name in _SKETCH else len(memory.rows)
                if len(array) != rows or not np.isfinite(array).all():
                    raise ValueError(f"the {name} of its memory can't be used")
        except FileNotFoundError:
            return None
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise TsunagiError(f"The model in {folder} is damaged: {error}.") from error
        return memory


def _upgraded(arrays: dict[str, Any]) -> dict[str, Any]:
    """Before format 4, every label had a sketch, and none had the head's answer."""
    none = np.zeros(len(arrays["keys"]), bool)
    return {
        "is_test": none,
        "is_imported": none,
        "has_sketch": ~none,
        "content": none.astype(np.uint32),
        "answers": np.zeros_like(arrays["targets"]),
    } | arrays


def _differ(then: NDArray[np.float32], now: NDArray[np.float32]) -> NDArray[np.bool_]:
    """[sketches]: whether each row of probabilities is far from `now`. A row of zeros isn't."""
    overlap = _unit(np.sqrt(then)) @ _unit(np.sqrt(now[None]))[0]
    return then.any(1) & (1 - overlap > _ANOTHER_RELATION**2)


def _content(pair: Pair) -> int:
    """A hash of the words that are neither particles nor auxiliaries."""
    words = (word for text in (pair.first, pair.second) for word in tag(normalise(text)))
    return zlib.crc32("".join(w.surface for w in words if w.pos not in _FUNCTION_WORDS).encode())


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
    from_the_end = dropwhile(lambda w: w.pos in _FUNCTION_WORDS, reversed(words))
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
