"""XLM-R's tokenizer, read from its file without indexing all 250,002 pieces.

The index would take a second and 250 MB. Only the pieces that occur in a text can be chosen for
it, so each text gets a small model of those, and the ids are the same.
"""

import json
from functools import lru_cache
from typing import Any

from tokenizers import Tokenizer
from tokenizers.models import Unigram

_UNKNOWN, _MASK = "<unk>", "<mask>"


class FileTokenizer:
    """As much of transformers' tokenizer as `Layout` uses, which passes it no special token."""

    def __init__(self, content: bytes) -> None:
        settings = json.loads(content)
        self._vocabulary: list[tuple[str, float]] = settings["model"]["vocab"]
        self._ids = {piece: i for i, (piece, _) in enumerate(self._vocabulary)}
        self._longest = max(map(len, self._ids))
        # Unigram scores an unknown character by the lowest score that it has.
        self._unknown = _UNKNOWN, min(score for _, score in self._vocabulary)
        special = [token for token in settings["added_tokens"] if token["special"]]
        self._ids |= {token["content"]: token["id"] for token in special}
        self.all_special_ids = [token["id"] for token in special]
        self.all_special_tokens = [token["content"] for token in special]
        self.unk_token_id, self.mask_token_id = self._ids[_UNKNOWN], self._ids[_MASK]
        empty = {"type": "Unigram", "vocab": [self._unknown], "unk_id": 0}
        self._steps: Any = Tokenizer.from_str(json.dumps(settings | {"model": empty}))

    def __call__(self, *texts: str, add_special_tokens: bool = True, **_: Any) -> dict[str, Any]:
        tokenizer: Any = Tokenizer(Unigram([self._unknown, *self._pieces_in(texts)], 0))
        for step in "normalizer", "pre_tokenizer", "post_processor":
            setattr(tokenizer, step, getattr(self._steps, step))
        tokens = tokenizer.encode(*texts, add_special_tokens=add_special_tokens).tokens
        return {"input_ids": [self._ids.get(token, self.unk_token_id) for token in tokens]}

    def _pieces_in(self, texts: tuple[str, ...]) -> list[tuple[str, float]]:
        """With their scores."""
        normaliser, splitter = self._steps.normalizer, self._steps.pre_tokenizer
        spans = {
            word[start:end]
            for text in (map(normaliser.normalize_str, texts) if normaliser else texts)
            for word, _ in splitter.pre_tokenize_str(text)
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        ids = (self._ids[span] for span in spans if span in self._ids)
        return [(piece, score) for piece, score in map(self._vocabulary.__getitem__, ids)]

    def convert_ids_to_tokens(self, ids: list[int]) -> list[str]:
        return [self._vocabulary[i][0] for i in ids]

    def convert_tokens_to_ids(self, tokens: list[str]) -> list[int | None]:
        return [self._ids.get(token) for token in tokens]

    def get_vocab(self) -> dict[str, int]:
        return dict(self._ids)


@lru_cache(1)
def shared_tokenizer(content: bytes) -> FileTokenizer:
    """Every encoder on XLM-R has the same one."""
    return FileTokenizer(content)
