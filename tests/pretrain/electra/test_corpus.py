import random
import re
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from connective import TsunagiError
from connective.inference.probes import probe_pairs
from connective.inventories.inventory import shipped_inventory
from connective.japanese.text import normalise
from pretrain.electra.corpus import prepare
from pretrain.electra.recipe import Recipe
from pretrain.electra.tokenizer import (
    CLS,
    FIRST_WORD,
    SEP,
    UNK,
    quick_encoder,
    train_tokenizer,
    with_byte_fallback,
)
from tests.toys import TOY_SIZES

RECIPE = Recipe(**TOY_SIZES)


def quietly(*_):
    pass


@pytest.fixture(scope="module", params=["mecab", "sentencepiece"])
def corpus(request, text, tmp_path_factory):
    recipe = replace(RECIPE, tokenizer=request.param)
    return prepare([text], recipe, tmp_path_factory.mktemp("corpus"), quietly)


def test_each_of_the_21_is_one_token_even_if_the_corpus_lacks_it(corpus):
    for word in shipped_inventory().select("paper").words:
        pieces = corpus.tokenizer.tokenize(f"傘は安い。{word}、本を買った。")
        assert word in [piece.removeprefix("▁") for piece in pieces]


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=20))
def test_no_character_is_unknown(corpus, text):
    assume(not re.search(r"\[[A-Z]+\]", normalise(text)))  # a written [MASK] is unknown on purpose
    assert UNK not in quick_encoder(corpus.tokenizer)(normalise(text))


def test_an_earlier_tokenizer_keeps_its_ids_when_it_gets_the_bytes(tiny):
    earlier = AutoTokenizer.from_pretrained(tiny)
    now, known = with_byte_fallback(earlier), "自転車が壊れた。だから、時計を買った。"
    assert now(known)["input_ids"] == earlier(known)["input_ids"]
    assert UNK in earlier("鰻")["input_ids"]
    assert now.decode(now("鰻")["input_ids"], skip_special_tokens=True) == "鰻"


def test_the_corpus_is_tokenized_as_the_saved_tokenizer_would(corpus):
    encode = quick_encoder(corpus.tokenizer)
    for pair in probe_pairs():
        text = normalise(f"{pair.first}{pair.connective}、{pair.second} Vue.js 3")
        assert encode(text) == corpus.tokenizer(text, add_special_tokens=False)["input_ids"]


@pytest.mark.parametrize("kind", ["mecab", "sentencepiece"])
def test_the_same_text_gives_the_same_tokenizer(kind, tmp_path):
    generator, letters = random.Random(0), [chr(ord("ァ") + n) for n in range(80)]
    full_of_ties = ["".join(generator.choices(letters, k=6)) for _ in range(400)]
    first, second = (train_tokenizer(full_of_ties, kind, 300, tmp_path) for _ in range(2))
    assert first.get_vocab() == second.get_vocab()


def test_a_written_mask_is_only_text(corpus):
    ids = quick_encoder(corpus.tokenizer)("傘は[MASK]安い[SEP][PAD]")
    assert all(i == UNK or i >= FIRST_WORD for i in ids)


@given(length=st.integers(16, 200), epoch=st.integers(0, 3), seed=st.integers(0, 9))
def test_an_epoch_holds_each_stretch_once(corpus, length, epoch, seed):
    total = len(corpus.tokens) // (length - 2)
    rows = corpus.sequences(epoch * total, total, length, seed)
    assert (rows[:, 0] == CLS).all() and (rows[:, -1] == SEP).all()
    stretches = corpus.tokens[: total * (length - 2)].reshape(total, -1)
    assert sorted(rows[:, 1:-1].tolist()) == sorted(stretches.tolist())


def test_a_packed_corpus_is_not_taken_for_other_text(corpus, tmp_path):
    (tmp_path / "other.txt").write_text("雨が降った。" * 500, encoding="utf-8")
    with pytest.raises(TsunagiError, match="other text"):
        prepare([tmp_path / "other.txt"], RECIPE, corpus.folder, quietly)
