"""Learn a tokenizer that transformers loads as it is, with each of the paper's 21 one token."""

import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import sentencepiece
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import BertJapaneseTokenizer, PreTrainedTokenizerFast

from connective.errors import TsunagiError
from connective.inventory import shipped_inventory
from connective.japanese.words import surfaces
from pretrain.electra.recipe import TokenizerKind

_SPECIAL = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
PAD, UNK, CLS, SEP, MASK, FIRST_WORD = range(len(_SPECIAL) + 1)

_CONNECTIVES = shipped_inventory().select("paper").words
_INPUTS = ["input_ids", "attention_mask"]


def train_tokenizer(texts: Sequence[str], kind: TokenizerKind, size: int, folder: Path) -> Any:
    """Saved in `folder`. A small corpus gives fewer pieces than `size`."""
    tokenizer = _wordpiece(texts, size, folder) if kind == "mecab" else _unigram(texts, size)
    tokenizer.save_pretrained(folder)
    return tokenizer


def quick_encoder(tokenizer: Any) -> Callable[[str], list[int]]:
    """Text to ids as `tokenizer` has it, but faster, and with a written [MASK] left as text."""
    if not isinstance(tokenizer, BertJapaneseTokenizer):
        backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        backend.encode_special_tokens = True
        return lambda text: [
            i if i >= FIRST_WORD else UNK
            for i in backend.encode(text, add_special_tokens=False).ids
        ]
    whole = [word for word in tokenizer.get_added_vocab() if word in _CONNECTIVES]
    around_whole = re.compile(f"({'|'.join(sorted(whole, key=len, reverse=True)) or '(?!)'})")

    @lru_cache(maxsize=1 << 18)
    def pieces(word: str) -> list[int]:
        return tokenizer.convert_tokens_to_ids(tokenizer.subword_tokenizer.tokenize(word))

    def encode(text: str) -> list[int]:
        parts = around_whole.split(text)
        words = (word for part in parts for word in ([part] if part in whole else surfaces(part)))
        return [piece for word in words for piece in pieces(word)]

    return encode


def _wordpiece(texts: Sequence[str], size: int, folder: Path) -> Any:
    learned = _learn_pieces([" ".join(surfaces(text)) for text in texts], size)
    vocabulary = list(dict.fromkeys([*_SPECIAL.values(), *_CONNECTIVES, *learned]))[:size]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8", newline="\n")
    tokenizer = BertJapaneseTokenizer(
        str(folder / "vocab.txt"),
        word_tokenizer_type="mecab",
        mecab_kwargs={"mecab_dic": "ipadic"},
        model_input_names=_INPUTS,
        # Beside a ModernBERT, AutoTokenizer ignores the saved class unless this names one too.
        auto_map={"AutoTokenizer": ["transformers.BertJapaneseTokenizer", None]},
    )
    # An added token is cut out wherever it occurs, so only those that ipadic would split are added.
    tokenizer.add_tokens(
        [
            word
            for word in _CONNECTIVES
            if any(word not in surfaces(text) for text in (word, f"雨だ。{word}、晴れる。"))
        ]
    )
    return tokenizer


def _learn_pieces(spaced: list[str], size: int) -> list[str]:
    """The trainer breaks ties in hash order, unless it is handed its single characters."""
    counts = Counter(character for text in spaced for character in text if not character.isspace())
    # A character takes two entries, with and without ##, so this leaves half for longer pieces.
    alphabet = [character for character, _ in counts.most_common(size // 4)]
    inner = {character for text in spaced for word in text.split() for character in word[1:]}
    trainer = trainers.WordPieceTrainer(
        vocab_size=size,
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        special_tokens=[f"##{character}" for character in alphabet if character in inner],
        show_progress=False,
    )
    learner = Tokenizer(models.WordPiece())
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    learner.train_from_iterator(spaced, trainer)
    return [str(learner.id_to_token(n)) for n in range(learner.get_vocab_size())]


def _unigram(texts: Sequence[str], size: int) -> Any:
    trained = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text.replace("[", " ") for text in texts),  # or it may learn [MASK]
            model_writer=trained,
            vocab_size=size,
            hard_vocab_limit=False,
            add_dummy_prefix=False,
            max_sentence_length=1 << 14,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise TsunagiError(f"SentencePiece can't learn {size:,} pieces: {error}") from error
    model = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    real = [i for i in range(len(model)) if not (model.is_control(i) or model.is_unknown(i))]
    scores = {model.id_to_piece(i): model.get_score(i) for i in real}
    # With the best score of all, one piece beats any two.
    cut = [word for word in _CONNECTIVES if model.encode(word, out_type=str) != [word]]
    first = dict.fromkeys(_SPECIAL.values(), 0.0) | dict.fromkeys(_CONNECTIVES, 0.0)
    pieces = first | {"[": min(scores.values())} | scores | dict.fromkeys(cut, max(scores.values()))

    backend = Tokenizer(models.Unigram(list(pieces.items())[:size], UNK))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    backend.decoder = decoders.Metaspace(prepend_scheme="never")
    backend.post_processor = processors.BertProcessing(("[SEP]", SEP), ("[CLS]", CLS))
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=_INPUTS, **_SPECIAL)
