"""Text files become a tokenizer and one stream of ids on disk, which may be larger than memory."""

import json
import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import gcd
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer

from connective.errors import TsunagiError
from connective.formats.documents.reading import read_documents, text_files
from connective.formats.files import replacing
from connective.japanese.text import is_whole, normalise
from pretrain.electra.own_text import check_length
from pretrain.electra.recipe import Recipe
from pretrain.electra.tokenizer import CLS, FIRST_WORD, SEP, UNK, quick_encoder, train_tokenizer
from pretrain.training.stages import OnStage, Stage

_MANIFEST = "corpus.json"
_TOKENS = "tokens.u16"
_SAMPLED_PASSAGES = 100_000  # for the tokenizer
_PASSAGE_CHARACTERS = 2000
_MOST_PIECES = 1 << 16


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tokens = np.memmap(folder / _TOKENS, dtype=np.uint16, mode="r")
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        self._counts = torch.tensor(manifest["counts"], dtype=torch.float64)
        # With another model's tokenizer, what each of the corpus's ids is in that model.
        self.pieces = torch.tensor(manifest["pieces"]) if manifest.get("pieces") else None

    @cached_property
    def tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self.folder)

    @property
    def log_unigram(self) -> Tensor:
        counts = self._counts + 1
        counts[:FIRST_WORD] = 1  # never an answer
        return (counts / counts.sum()).log().float()

    @property
    def unigram_loss(self) -> float:
        """What a model gets by ignoring the context."""
        counts = self._counts[FIRST_WORD:]
        return float(torch.special.entr(counts / counts.sum()).sum())

    def sequences(self, start: int, count: int, length: int, seed: int) -> Tensor:
        """[count, length]: a stretch of an endless shuffle, in which an epoch has each one once."""
        span = length - 2
        total = len(self.tokens) // span
        if not total:
            raise TsunagiError(f"The corpus has only {len(self.tokens):,} tokens; add more text.")
        rows = np.empty((count, length), dtype=np.int64)
        rows[:, 0], rows[:, -1] = CLS, SEP
        for row, position in zip(rows, range(start, start + count), strict=True):
            epoch, place = divmod(position, total)
            offset = _shuffled(place, total, f"{seed} {epoch}") * span
            row[1:-1] = self.tokens[offset : offset + span]
        return torch.from_numpy(rows)


def _shuffled(place: int, total: int, seed: str) -> int:
    """A permutation that needs no memory: steps of a long stride that is coprime to `total`."""
    generator = random.Random(seed)
    stride = int(total * generator.uniform(0.38, 0.384))  # near the golden cut, to spread evenly
    while gcd(stride, total) != 1:
        stride += 1
    return (generator.randrange(total) + place * stride) % total


def is_packed(folder: Path) -> bool:
    return (folder / _MANIFEST).exists()


def prepare(
    sources: Sequence[Path], recipe: Recipe, folder: Path, on_stage: OnStage, tokenizer: Any = None
) -> Corpus:
    """Pack `sources` into `folder`, unless that has been done. It learns a tokenizer if need be."""
    made_from = {
        "files": [[name, path.stat().st_size] for path, name in text_files(sources)],
        "tokenizer": [recipe.tokenizer, recipe.vocabulary],
    }
    if is_packed(folder):
        if json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))["from"] != made_from:
            raise TsunagiError(f"{folder} was made from other text. Choose another --out.")
        return Corpus(folder)

    on_stage(Stage.TOKENIZING if tokenizer is None else Stage.PACKING, 0, 1)
    sample, passages = _sample(sources)
    folder.mkdir(parents=True, exist_ok=True)
    pieces: list[int] = []
    if tokenizer is None:
        tokenizer = train_tokenizer(sample, recipe.tokenizer, recipe.vocabulary, folder)
        encode = quick_encoder(tokenizer)
    else:
        tokenizer.save_pretrained(folder)
        encode, pieces = _renumbering(tokenizer)
    counts, done = np.zeros(_MOST_PIECES, dtype=np.int64), 0
    with (folder / _TOKENS).open("wb") as file:
        for passage in _passages(sources):
            ids = array("H", [SEP] if passage is None else encode(passage))
            file.write(ids)
            np.add.at(counts, ids, 1)
            done += passage is not None
            if done % 500 == 0:
                on_stage(Stage.PACKING, done, passages)
    with replacing(folder / _MANIFEST) as draft:
        counts = counts[: len(pieces or tokenizer)]
        manifest = {"from": made_from, "counts": counts.tolist(), "pieces": pieces}
        draft.write_text(json.dumps(manifest), encoding="utf-8")
    return Corpus(folder)


def _renumbering(tokenizer: Any) -> tuple[Callable[[str], list[int]], list[int]]:
    """An encoder that numbers pieces as it meets them, and the list of them, which it extends.

    The special tokens then have the ids that the objectives expect, and only the text's own pieces
    are scored: of XLM-R's 250,002, some ten thousand.
    """

    def special(*names: str) -> int:
        found = (getattr(tokenizer, f"{name}_token_id") for name in (*names, "mask"))
        return next(piece for piece in found if piece is not None)

    pieces = [special("pad"), special("unk"), special("cls", "bos"), special("sep", "eos")]
    pieces.append(tokenizer.mask_token_id)
    encode, numbers = quick_encoder(tokenizer), {tokenizer.unk_token_id: UNK}

    def number(piece: int) -> int:
        if piece not in numbers and len(pieces) < _MOST_PIECES:
            numbers[piece] = len(pieces)
            pieces.append(piece)
        return numbers.get(piece, UNK)

    return lambda text: list(map(number, encode(text))), pieces


def _passages(sources: Sequence[Path]) -> Iterator[str | None]:
    """Paragraphs as a model sees them, with None at each document's end."""
    for document in read_documents(sources):
        for paragraph in filter(is_whole, filter(None, document.paragraphs)):
            text = normalise(paragraph)
            for start in range(0, len(text), _PASSAGE_CHARACTERS):
                yield text[start : start + _PASSAGE_CHARACTERS]
        yield None


def _sample(sources: Sequence[Path]) -> tuple[list[str], int]:
    """Passages drawn evenly from all of the text, and how many there are."""
    generator, sample, total = random.Random(0), [], 0
    for total, passage in enumerate(filter(None, _passages(sources)), 1):
        if total <= _SAMPLED_PASSAGES:
            sample.append(passage)
        elif (place := generator.randrange(total)) < _SAMPLED_PASSAGES:
            sample[place] = passage
    check_length(sum(map(len, sample)))
    return sample, total
