"""Lay two sentences out as a masked language model's input.

    paper     [CLS] first [SEP] [MASK]、second [SEP]
    running   [CLS] first [MASK]、second [SEP]
    plain     [CLS] first [SEP] second [SEP]           no mask: the paper's section 5.3 reads [CLS]

Inputs are built from ids. Tokenizing a string that held the mask would put a stray space after
it, and would let a user's own "[MASK]" become the special token.
"""

import re
from itertools import groupby
from typing import Any, Literal, NamedTuple

from connective.japanese.text import fold, normalise

Template = Literal["running", "paper", "plain"]

MAX_SENTENCE_TOKENS = 126
_WORD_START = "▁"


class ModelInput(NamedTuple):
    ids: tuple[int, ...]
    slot: int  # the position to read: the mask, or [CLS] where there is none
    second_segment: int  # where segment 1 begins; len(ids) if there is only one
    was_cut: bool


class Layout:
    def __init__(self, tokenizer: Any, template: Template, max_length: int) -> None:
        self._tokenizer = tokenizer
        self._template = template
        self.mask: int = tokenizer.mask_token_id
        self._special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self._inside_special = re.compile(
            "|".join(
                f"(?<={re.escape(token[0])})(?={re.escape(token[1:])})"
                for token in tokenizer.all_special_tokens
            )
        )
        self._start, self._between, self._end = self._frame()
        frame = len(self._start) + len(self._between) + len(self._end) + 1
        self.sentence_tokens = min(MAX_SENTENCE_TOKENS, (max_length - frame) // 2)

    def _frame(self) -> tuple[list[int], list[int], list[int]]:
        """The special tokens before, between and after a pair, as this tokenizer places them."""
        ids = self._tokenizer("あ", "あ")["input_ids"]
        runs: list[list[int]] = [[]]
        for is_special, run in groupby(ids, key=self._special.__contains__):
            if is_special:
                runs[-1] = list(run)
            else:
                runs.append([])
        return runs[0], runs[1] if len(runs) > 2 else [], runs[-1]

    def lay_out(self, first: str, second: str, sentence_tokens: int | None = None) -> ModelInput:
        """Long sentences lose their far ends: the words beside the joint tell the most."""
        keep = min(sentence_tokens or self.sentence_tokens, self.sentence_tokens)
        before = self._ids(normalise(first))
        if self._template == "plain":
            mask, after = [], self._ids(normalise(second))
        else:
            mask, after = [self.mask], self.pieces("、" + normalise(second))
        two_segments = self._template != "running"
        left = [*self._start, *before[-keep:], *(self._between if two_segments else [])]
        ids = (*left, *mask, *after[:keep], *self._end)
        return ModelInput(
            ids,
            slot=len(left) if mask else 0,
            second_segment=len(left) if two_segments else len(ids),
            was_cut=max(len(before), len(after)) > keep,
        )

    def framed(self, text: str) -> tuple[int, ...]:
        """Running text, between the special tokens that open and close an input."""
        return (*self._start, *self._ids(text), *self._end)

    def vocabulary(self) -> dict[str, int]:
        return dict(self._tokenizer.get_vocab())

    def lay_out_clauses(self, first: str, second: str, clause_tokens: int) -> ModelInput:
        """One sentence, with the mask in place of its link: [CLS] first [MASK]、second [SEP]."""
        keep = min(clause_tokens, self.sentence_tokens)
        before, after = self._ids(fold(first)), self.pieces("、" + normalise(second))
        left = [*self._start, *before[-keep:]]
        ids = (*left, self.mask, *after[:keep], *self._end)
        return ModelInput(ids, len(left), len(ids), was_cut=max(len(before), len(after)) > keep)

    def pieces(self, text: str) -> list[int]:
        """The ids of text that goes on from other text, with no space before it."""
        ids = self._ids(text)
        return ids[1:] if self._tokenizer.convert_ids_to_tokens(ids[:1]) == [_WORD_START] else ids

    def whole_tokens(self, word: str) -> list[int]:
        """The tokens that spell all of `word`. SentencePiece splits its probability over two."""
        spellings = self._tokenizer.convert_tokens_to_ids([word, _WORD_START + word])
        return [i for i in spellings if i is not None and i != self._tokenizer.unk_token_id]

    def _ids(self, text: str) -> list[int]:
        return [
            token
            for part in self._inside_special.split(text)
            for token in self._tokenizer(part, add_special_tokens=False, verbose=False)["input_ids"]
        ]
