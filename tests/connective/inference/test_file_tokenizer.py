import random

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from connective.inference.encoders.int8.tokenizer import FileTokenizer


def test_it_gives_the_ids_of_the_whole_vocabulary():
    chance, special = random.Random(0), ["<s>", "</s>", "<unk>", "<mask>"]

    def text(letters, most):
        return "".join(chance.choices(letters, k=chance.randint(1, most)))

    # Whole scores make ties, and え is in no piece.
    pieces = {text("▁あいうa", 4): -float(chance.randint(1, 12)) for _ in range(150)}
    whole = Tokenizer(models.Unigram([*((token, 0.0) for token in special), *pieces.items()], 2))
    whole.add_special_tokens(special)
    whole.normalizer, whole.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    whole.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    ours = FileTokenizer(whole.to_str().encode())
    for _ in range(300):
        texts = text("あいうえaａ ", 20), text("あいうえ", 20)
        assert ours(*texts)["input_ids"] == whole.encode(*texts).ids
    assert ours.get_vocab() == whole.get_vocab()
