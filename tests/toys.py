"""A toy language, and a tiny model of the paper's own tokenizer class that has learned it."""

import json
import random
from itertools import permutations

from connective.inference.probes import probe_pairs
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair

NOUNS = ["机", "本", "傘", "靴", "皿", "鍵", "時計", "帽子", "自転車", "電話", "椅子", "鞄"]
PATTERNS = {
    "しかし": ("{}は安い。", "{}は高い。"),
    "例えば": ("{}には種類が多い。", "{}がその一つだ。"),
    "だから": ("{}が壊れた。", "{}を買った。"),
    "また": ("{}を売っている。", "{}も置いてある。"),
}


def toy_pairs(count, **renamed):
    pairs = [
        Pair(first.format(a), second.format(b), renamed.get(word, word))
        for a, b in permutations(NOUNS, 2)
        for word, (first, second) in PATTERNS.items()
    ]
    return random.Random(0).sample(pairs, count)


def shuffled(pairs):
    labels = random.Random(1).sample([pair.connective for pair in pairs], len(pairs))
    return [Pair(p.first, p.second, label) for p, label in zip(pairs, labels, strict=True)]


def write_pairs(path, pairs):
    lines = (json.dumps(pair.as_row(), ensure_ascii=False) + "\n" for pair in pairs)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def build_tiny_model(folder):
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertJapaneseTokenizer

    from connective.inference.encoders.templates import Layout
    from connective.japanese.words import tag

    pairs = [*probe_pairs(), *toy_pairs(60)]
    inventory = shipped_inventory()
    paper = inventory.select("paper").words
    pairs = [pair for pair in pairs if pair.connective in paper]
    text = "、".join(pair.first + pair.second for pair in pairs) + "".join(inventory.words)
    pieces = {word.surface for word in tag(text)} | set(text) | {f"##{c}" for c in text}
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(pieces | {*paper, *NOUNS})]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    tokenizer = BertJapaneseTokenizer(
        str(folder / "vocab.txt"), word_tokenizer_type="mecab", mecab_kwargs={"mecab_dic": "ipadic"}
    )

    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 96, "max_position_embeddings": 96}
    config = BertConfig(
        vocab_size=len(vocabulary), num_hidden_layers=2, num_attention_heads=2, **sizes
    )
    model = BertForMaskedLM(config).eval()
    inputs = [Layout(tokenizer, "running", 94).lay_out(pair.first, pair.second) for pair in pairs]
    ids = torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(item.ids) for item in inputs], batch_first=True
    )
    # Like a real model, it gives the other words of the right group a share.
    answers = torch.zeros(len(pairs), len(vocabulary))
    for row, pair in zip(answers, pairs, strict=True):
        similar = [
            word for word in paper if inventory[word].group == inventory[pair.connective].group
        ]
        row[tokenizer.convert_tokens_to_ids(similar)] = 0.5 / len(similar)
        row[tokenizer.convert_tokens_to_ids(pair.connective)] += 0.5
    optimiser = torch.optim.Adam(model.parameters(), 4e-3)
    for _ in range(120):
        states = model.bert(ids, attention_mask=ids > 0).last_hidden_state
        logits = model.cls(states[ids == tokenizer.mask_token_id])
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, answers, label_smoothing=0.05).backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def build_tiny_xlm_r(folder):
    """Untrained, with a few huge channels like the real one's."""
    import torch
    from transformers import XLMRobertaConfig, XLMRobertaForMaskedLM, XLMRobertaTokenizer

    words = shipped_inventory().select("paper").words
    text = "、▁" + "".join(pair.first + pair.second for pair in [*probe_pairs(), *toy_pairs(60)])
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted({*text, *words}), "<mask>"]
    XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(folder)
    torch.manual_seed(0)
    config = XLMRobertaConfig(
        vocab_size=len(pieces),
        num_hidden_layers=3,
        num_attention_heads=2,
        hidden_size=64,
        intermediate_size=96,
        type_vocab_size=1,
        initializer_range=0.1,
    )
    model = XLMRobertaForMaskedLM(config)
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            parameter.data.normal_(std=0.1)
        if name.endswith("output.LayerNorm.bias"):
            parameter.data[7] = 6.0
    model.save_pretrained(folder)
    return folder


TOY_SIZES = {"layers": 2, "width": 32, "vocabulary": 400, "length": 32, "batch": 16, "rate": 0.006}
TOY_OPTIONS = [part for name, value in TOY_SIZES.items() for part in (f"--{name}", value)]


def write_corpus(folder):
    """The toy language as running text, a pair to a document."""
    folder.mkdir(exist_ok=True)
    texts = (f"{pair.first}{pair.connective}、{pair.second}" for pair in toy_pairs(500))
    lines = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    (folder / "toy.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder


def revised(text, edits):
    kept, at = [], 0
    for edit in sorted(edits):
        kept += [text[at : edit.start], edit.text]
        at = edit.end
    return "".join([*kept, text[at:]])
