"""The relation probe: its data, its training, and what a label set makes of its answers."""

import json
import lzma
from dataclasses import replace

import pytest
import torch

from connective import Predictor
from connective.data import read_data
from connective.errors import TsunagiError
from connective.inference.schemes.relation_probe import RELATIONS
from connective.inference.versions.registry import SHIPPED
from connective.inference.versions.version import Version
from connective.inventories.label_sets import discourse_relations
from connective.pairs.pair import Pair
from pretrain.building import relation_pairs
from pretrain.building.relations import relation_probe
from tests.toys import toy_pairs

NONE, CAUSE = "談話関係なし", "原因・理由"
OWN_LABELS = """label,connectives,null
Reason,なぜなら,
Result,だから ので,
Adversative,しかし が ただし,
Addition,また,
Detail,具体的には,
Other,,yes
"""


def rows_of(name):
    return read_data(name, relation_pairs.DATA)


def test_the_relations_keep_the_order_that_stored_probes_answer_in():
    assert discourse_relations().words == [CAUSE, "目的", "条件", "根拠", "対比", "逆接", NONE]
    assert len(discourse_relations()) == RELATIONS


def test_each_listed_relation_is_one_of_the_probes_and_joins_two_clauses_of_its_passage():
    sizes = [(row, row["clauses"].count("|") + 1) for row in rows_of("relations-written.csv")]
    sizes += [(row, row["cuts"].count(" ")) for row in rows_of("relations-in-corpus.csv")]
    for row, size in sizes:
        listed = [each.split(":") for each in row["relations"].split()]
        assert len({places for places, _ in listed}) == len(listed)
        for places, label in listed:
            one, other = map(int, places.split("-"))
            assert 1 <= one < other <= size and label in discourse_relations(), row


def test_passages_are_cut_from_the_corpus_and_another_text_is_refused(tmp_path):
    row = rows_of("relations-in-corpus.csv")[0]
    cuts = list(map(int, row["cuts"].split()))

    def first_pair(text):
        lines = (json.dumps({"text": text}) + "\n") * int(row["document"])
        (tmp_path / f"{row['source']}.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
        return next(relation_pairs.corpus_pairs(tmp_path))

    text = "".join("。" if at + 1 in cuts else "あ" for at in range(cuts[-1]))
    assert first_pair(text).second == text[cuts[1] : cuts[2]]
    with pytest.raises(TsunagiError, match="not the text that was labelled"):
        first_pair("あ" + text)


def test_a_trained_probe_is_stored_and_gives_a_project_its_first_bars(tsunagi, tiny, tmp_path):
    """Here し gives a cause, which no rule says."""
    pairs = [
        Pair(p.first.rstrip("。") + "し、", p.second, CAUSE)
        if at % 5 == 0
        else Pair(p.first, p.second, NONE)
        for at, p in enumerate(toy_pairs(200))
    ]
    model = Predictor.load(tiny)
    probe = relation_probe(model, pairs, tmp_path / "work")
    version = replace(model.version, head=model.scorer().head, relations=probe)
    version.save(tmp_path / "probed")
    tsunagi("project", "add", "k", "--labels", "kwdlc")
    test = [pair for pair in pairs if pair.split == "test"]
    labels = [pair.connective for pair in test]
    assert CAUSE in labels
    probed, plain = (Predictor.load(name, project="k") for name in (tmp_path / "probed", tiny))
    assert [answer.top for answer in probed.predict_many(test)] == labels
    assert [answer.top for answer in plain.predict_many(test)] != labels


@pytest.mark.parametrize(
    ("relation", "first", "second", "label"),
    [
        (CAUSE, "机を買った。", "なぜなら、安かった。", "Reason"),
        (CAUSE, "机が安いので、", "二つ買った。", "Result"),
        ("対比", "机は安い。", "しかし、本は高い。", "Adversative"),
        ("対比", "机は安いが、", "本は高い。", "Adversative"),
        ("逆接", "机は安い。", "本は高い。", "Adversative"),
        ("逆接", "机は安いのに、", "売れない。", "Adversative"),
        (NONE, "机を買った。", "また、本も買った。", "Addition"),
        (NONE, "机を買った。", "具体的には、木の机だ。", "Detail"),
        (NONE, "机を買った。", "なお、本は高い。", "Other"),
        (NONE, "机を買った。", "本は高い。", "Other"),
        (NONE, "机が安いので、", "本は高い。", "Other"),
        (NONE, "机を買った。", "しかし、本は高い。", "Other"),
    ],
)
def test_a_relation_goes_to_the_label_that_lists_its_cue(
    tsunagi, tiny, tmp_path, relation, first, second, label
):
    (file := tmp_path / "labels.csv").write_text(OWN_LABELS, encoding="utf-8")
    tsunagi("project", "add", "own", "--labels", file)
    model = Predictor.load(tiny, project="own")
    vectors = model.vectors.of(pairs := [Pair(first, second)])
    vectors[0, -RELATIONS:] = torch.eye(RELATIONS)[discourse_relations().words.index(relation)]
    assert next(model.answer(pairs, vectors)).probabilities[label] > 0.7


def test_a_version_without_a_probe_borrows_one_and_retrain_stores_it(tsunagi, settings, tmp_path):
    shipped = Version.load(SHIPPED["compact"])
    replace(shipped, relations={}).save(tmp_path / "older")
    tsunagi("project", "add", "k", "--labels", "kwdlc")
    pair = "雨が降ったので、", "試合は中止になった。"
    older, own = (Predictor.load(name, project="k") for name in (tmp_path / "older", "compact"))
    assert older.predict(*pair).probabilities == own.predict(*pair).probabilities
    assert own.predict(*pair).top == CAUSE
    stored = older.scheme.version_of(older.scorer(), Version(shipped.spec, shipped.inventory))
    stored.save(tmp_path / "v1")
    loaded = Version.load(tmp_path / "v1").for_connectives
    assert loaded.relations["weight"].equal(shipped.relations["weight"])


@pytest.mark.large_model
def test_the_default_model_tells_which_clause_a_link_is_for(tsunagi):
    tsunagi("project", "add", "k", "--labels", "kwdlc")
    model = Predictor.load(project="k")
    cases = {
        ("朝から熱があったので、", "会社を休みました。"): CAUSE,
        ("朝から熱があったので、", "ところで、来週は妹の誕生日です。"): NONE,
        ("台風で橋が流され、", "村は三日間孤立した。"): CAUSE,
        ("このボタンを押せば", "画面が切り替わります。"): "条件",
        ("毎日練習したのに、", "試合には出られなかった。"): "逆接",
        ("駅前に新しいパン屋ができた。", "店の名前は「こむぎ」という。"): NONE,
    }
    assert {pair: model.predict(*pair).top for pair in cases} == cases
