"""Learn a tokenizer that transformers loads as it is, with each of the paper's 21 one token.

A character that it has no piece for is spelt in bytes, so no text has an unknown token.
"""

import io
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]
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
from connective.inventories.inventory import shipped_inventory
from connective.japanese.words import surfaces
from pretrain.electra.recipe import TokenizerKind

_SPECIAL = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
PAD, UNK, CLS, SEP, MASK, FIRST_WORD = range(len(_SPECIAL) + 1)

_CONNECTIVES = shipped_inventory().select("paper").words
_INPUTS = ["input_ids", "attention_mask"]
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_WORD_START = "▁"


def train_tokenizer(texts: Sequence[str], kind: TokenizerKind, size: int, folder: Path) -> Any:
    """Saved in `folder`. The bytes come on top of `size`, and a small corpus gives fewer."""
    tokenizer = _wordpiece(texts, size) if kind == "mecab" else _unigram(texts, size)
    tokenizer.save_pretrained(folder)
    return tokenizer


def quick_encoder(tokenizer: Any) -> Callable[[str], list[int]]:
    """Text to ids as `tokenizer` has it, but faster, and with a written [MASK] left as text."""
    if _splits_as_we_do(tokenizer):

        @lru_cache(maxsize=1 << 18)
        def pieces(word: str) -> list[int]:
            return tokenizer.convert_tokens_to_ids(tokenizer.subword_tokenizer.tokenize(word))

        return lambda text: [piece for word in surfaces(text) for piece in pieces(word)]

    special, unknown = set(tokenizer.all_special_ids), tokenizer.unk_token_id

    def encode(text: str) -> list[int]:
        read = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return [unknown if piece in special else piece for piece in read["input_ids"]]

    return encode


def _splits_as_we_do(tokenizer: Any) -> bool:
    return (
        isinstance(tokenizer, BertJapaneseTokenizer)
        and (tokenizer.mecab_kwargs or {}).get("mecab_dic") == "ipadic"
        and not tokenizer.do_lower_case
        and tokenizer.get_added_vocab().keys() <= set(_SPECIAL.values())
    )


def lacks_byte_fallback(tokenizer: Any) -> bool:
    """True for MeCab with WordPiece, as earlier releases trained it."""
    return _splits_as_we_do(tokenizer) and tokenizer.subword_tokenizer_type == "wordpiece"


def with_byte_fallback(tokenizer: Any) -> Any:
    """Every piece keeps its id, and the new ones follow."""
    return _mecab_tokenizer(tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))))


def _wordpiece(texts: Sequence[str], size: int) -> Any:
    learned = _learn_pieces([" ".join(surfaces(text)) for text in texts], size)
    vocabulary = list(dict.fromkeys([*_SPECIAL.values(), *_CONNECTIVES, *learned]))
    return _mecab_tokenizer(vocabulary[:size])


def _mecab_tokenizer(word_pieces: list[str]) -> Any:
    """WordPiece can't fall back on bytes, so its pieces are handed to SentencePiece, which can.

    That cuts a word into the fewest pieces, and among equals takes the longest first piece.
    """
    model, kinds = ModelProto(), ModelProto.SentencePiece
    model.trainer_spec.byte_fallback = True
    model.normalizer_spec.name = "identity"
    for number, piece in enumerate(word_pieces):
        if piece in _SPECIAL.values():
            is_unknown = piece == _SPECIAL["unk_token"]
            model.pieces.add(piece=piece, type=kinds.UNKNOWN if is_unknown else kinds.CONTROL)
        elif not piece or _WORD_START in piece:
            model.pieces.add(piece=f"[unused {number}]", type=kinds.CONTROL)
        elif piece.startswith("##") and piece != "##":
            model.pieces.add(piece=piece[2:], score=-1)
        else:
            model.pieces.add(piece=_WORD_START + piece, score=len(piece) / 100 - 1)
    model.pieces.add(piece=_WORD_START, score=-1)
    for byte in _BYTES:
        model.pieces.add(piece=byte, type=kinds.BYTE)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "spiece.model").write_bytes(model.SerializeToString())
        return BertJapaneseTokenizer(
            None,
            str(file),
            word_tokenizer_type="mecab",
            subword_tokenizer_type="sentencepiece",
            mecab_kwargs={"mecab_dic": "ipadic"},
            model_input_names=_INPUTS,
            # Beside a ModernBERT, AutoTokenizer ignores the saved class unless this names one too.
            auto_map={"AutoTokenizer": ["transformers.BertJapaneseTokenizer", None]},
        )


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

    in_bytes = [(byte, min(scores.values())) for byte in _BYTES]
    backend = Tokenizer(models.Unigram([*list(pieces.items())[:size], *in_bytes], UNK, True))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    backend.decoder = decoders.Sequence(
        [decoders.ByteFallback(), decoders.Metaspace(prepend_scheme="never")]
    )
    backend.post_processor = processors.BertProcessing(("[SEP]", SEP), ("[CLS]", CLS))
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=_INPUTS, **_SPECIAL)
