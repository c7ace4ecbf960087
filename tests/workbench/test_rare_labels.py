"""Label sets in which most pairs have the null label, and pairs that are two clauses."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score, precision_recall_fscore_support

from connective import Predictor
from connective.errors import TsunagiError
from connective.evaluation import Evaluation
from connective.evaluation.comparison import report_of
from connective.inference.schemes.label_vectors import CLAUSE_WIDTH
from connective.inventories.inventory_file import InventoryFile
from connective.inventories.label_sets import PRESETS, read_label_set
from connective.japanese.clause_ends import clauses_of, goes_on, link_between
from connective.pairs.pair import Pair
from db.labels.history import LabelEvent
from db.labels.label import Label
from db.transfer.running_text import pairs_in_text
from pretrain.retrain.learning import retrain
from pretrain.retrain.verdict import on_other_answers
from pretrain.training.threshold import best_threshold
from tests.toys import toy_pairs

KWDLC = read_label_set(PRESETS["kwdlc"])
NONE, CAUSE = "談話関係なし", "原因・理由"


@pytest.fixture
def start(tsunagi, tiny):
    tsunagi("project", "add", "k", "--labels", "kwdlc")
    return Predictor.load(tiny, project="k")


def events_of(pairs):
    return [LabelEvent(1, 1, "train", "label", "", "", Label(p, p.connective)) for p in pairs]


def clause_pairs(count):
    """One in six has a relation, which its link gives, though not as the preset has it."""
    return [
        Pair(p.first.rstrip("。") + "し、", p.second, CAUSE)
        if at % 6 == 0
        else Pair(p.first, p.second, NONE)
        for at, p in enumerate(toy_pairs(count))
    ]


@pytest.mark.parametrize(
    ("first", "link"),
    [
        ("雨が降ったので、", "ので"),
        ("雨なので", "ので"),
        ("「雨が降りましたので，", "ので"),
        ("雨が降ったために、", "ため"),
        ("工事のため、", "ため"),
        ("家を買うため、", "ために"),
        ("家を買うためには、", "ために"),
        ("雨が降った場合は、", "たら"),
        ("雨が降れば", "ば"),
        ("雨が降っても、", "ても"),
        ("小さな店ですが、", "が"),
        ("すみませんが、", None),
        ("東京から", None),
        ("雨が降った。", None),
        ("。", None),
    ],
)
def test_the_link_that_a_clause_ends_in(first, link):
    assert link_between(first, "毎日よく働いている。") == link


@pytest.mark.parametrize(
    "marked",
    [
        "雨が降ったので、|試合は中止になった。",
        "初夏には花が咲き、|秋には実がなる。",
        "質屋の歴史は古く，|鎌倉時代にもあった。",
        "メールが届かない場合は、|お電話ください。",
        "その場合は、1,000円を払う。",
        "同じく、安く、うまい店だ。",
        "彼は「花が咲き、実がなる」と言った。",
        "朝は早いとよく言われますが、|私は平気です。",
        "夜が明け、",
    ],
)
def test_a_sentences_clauses_and_which_go_on(marked):
    clauses = marked.split("|")
    assert clauses_of("".join(clauses)) == clauses
    assert [goes_on(clause) for clause in clauses] == [c[-1] != "。" for c in clauses]


def test_a_clause_goes_on_or_not_without_its_punctuation_too():
    assert all(map(goes_on, ["雨が降ったので", "雨が降って", "家を買うために", "値段が高ければ"]))
    assert not any(map(goes_on, ["雨が降った", "いい天気ですね", "本日の予定", "雨だから．"]))


def test_a_link_decides_the_first_bars(start, tsunagi, tiny):
    for first, label in {"安いので、": CAUSE, "安ければ": "条件", "安いのに、": "逆接"}.items():
        answer = start.predict(f"机は{first}", "本は高い。")
        assert answer.top == label and answer.probabilities[label] > 0.8
    assert start.predict("机を買った。", "安かったからだ。").top == CAUSE
    tsunagi("project", "add", "top", "--labels", "pdtb-top")
    unlisted = Predictor.load(tiny, project="top")
    assert unlisted.predict("机は安いので、", "本は高い。").top == "Contingency"


def test_the_null_label_is_marked_once_and_survives_writing(tmp_path):
    file = tmp_path / "labels.csv"
    KWDLC.write(file)
    assert read_label_set(file).classes == KWDLC.classes and KWDLC.null_label == NONE
    for text, null in ("label,null\na,\nb,TRUE", "b"), ("label,null\na,\nNoRel,", None):
        file.write_text(text, encoding="utf-8")
        assert read_label_set(file).null_label == null
    file.write_text("label,null\na,yes\nb,○", encoding="utf-8")
    with pytest.raises(TsunagiError, match="a is the null label already"):
        read_label_set(file)


def test_a_project_from_an_earlier_preset_gains_its_null_label_and_links(tmp_path):
    with (file := tmp_path / "labels.csv").open("w", encoding="utf-8", newline="") as stream:
        rows = [[c.word.replace(NONE, "無"), c.gloss_en, *c.connectives[:1]] for c in KWDLC.classes]
        csv.writer(stream).writerows([["label", "gloss", "connectives"], *rows])
    labels = read_label_set(file)
    assert (labels.null_label, labels.label_for("その他根拠(順方向)")) == ("無", "根拠")
    assert "ので" in labels[CAUSE].links


def test_the_corpus_spellings_are_imported_with_their_direction(tsunagi, tmp_path):
    written = ["原因・理由(順方向)", "逆接・譲歩（逆方向）", "その他根拠", "対比(方向なし)"]
    rows = (f"{p.first},{p.second},{w}\n" for p, w in zip(toy_pairs(4), written, strict=True))
    (tmp_path / "a.csv").write_text("first,second,label\n" + "".join(rows), encoding="utf-8")
    tsunagi("project", "add", "k", "--labels", "kwdlc")
    tsunagi("import", tmp_path / "a.csv", "--project", "k")
    tsunagi("export", out := tmp_path / "out.jsonl", "--project", "k")
    exported = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    assert {row["label"]: row.get("note", "") for row in exported} == {
        CAUSE: "順方向",
        "逆接": "逆方向",
        "根拠": "",
        "対比": "方向なし",
    }


def test_a_text_is_split_into_clauses_with_context_across_paragraphs(tmp_path):
    text = "今日は大事な試合の日だった。\n\n"
    text += "雨が降ったので、試合は中止になった。みんなで家に帰ることにした。\n"
    (file := tmp_path / "a.md").write_text(text, encoding="utf-8")
    first, second = pairs_in_text(file, KWDLC)
    assert (first.first, first.second) == ("雨が降ったので、", "試合は中止になった。")
    assert second.first == first.second
    [whole] = pairs_in_text(file, read_label_set(PRESETS["pdtb"]))
    assert whole.extra["before"] == first.extra["before"] == "今日は大事な試合の日だった。"


def measured(name, truth, answers):
    pairs = [Pair("前", "後", KWDLC.words[label]) for label in truth]
    return Evaluation(name, "tempered", KWDLC, pairs, np.eye(7)[answers], {})


def test_f1_is_scikit_learns():
    truth, answers = np.random.default_rng(1).integers(7, size=(2, 90))
    report = report_of([measured("a", truth, answers)])
    for average in "micro", "macro":
        expected = f1_score(truth, answers, labels=range(6), average=average)
        assert report[f"{average}_f1"] == pytest.approx(expected)
    expected = precision_recall_fscore_support(truth, answers)
    for name, values in zip(["precision", "recall", "f1", "pairs"], expected, strict=True):
        assert [label[name] for label in report["labels"]] == pytest.approx(values)


def test_f1_names_the_winner_though_always_answering_null_is_more_accurate():
    truth = [0] * 15 + [6] * 85
    report = report_of(
        [measured("mute", truth, [6] * 100), measured("cues", truth, [0] * 35 + [6] * 65)]
    )
    assert report["accuracy"] == report["commonest"]["accuracy"] > report["against"]["accuracy"]
    assert report["comparison"]["verdict"]["en"].startswith("cues wins, by 60.0 points of micro-F1")


def test_evaluate_counts_blank_labels_and_encodes_each_pair_once(
    start, tsunagi, tiny, tmp_path, monkeypatch
):
    rows = [f"{p.first},{p.second},{p.connective}\n" for p in clause_pairs(12)]
    text = "first,second,label\n犬だ。,猫だ。, \n" + "".join(rows)
    (file := tmp_path / "a.csv").write_text(text, encoding="utf-8")
    encoded, encode = [], type(start.encoder).vectors
    monkeypatch.setattr(
        type(start.encoder),
        "vectors",
        lambda self, inputs, *more: encoded.extend(inputs) or encode(self, inputs, *more),
    )
    models, html = ("--model", tiny, "--against", tiny), tmp_path / "a.html"
    shown = tsunagi("evaluate", file, *models, "--html", html, "--project", "k").stdout
    assert "label is blank: 1" in shown and "same micro-F1" in shown
    assert "F1 by label" in html.read_text(encoding="utf-8")
    pair = clause_pairs(12)[1]
    assert encoded.count(start.vectors.lay_out(pair)) == 1


def test_retrain_learns_a_rare_label_and_keeps_the_cues_that_it_never_saw(start):
    pairs = clause_pairs(120)
    version, verdict, _ = retrain(start, events_of(pairs[:90]))
    assert verdict.passed and "micro-F1" in on_other_answers(verdict).en
    learned = start.with_version("", version)
    assert [a.top for a in learned.predict_many(pairs[90:])] == [p.connective for p in pairs[90:]]
    assert learned.predict("机が安ければ、", "本は高い。").top == "条件"


def test_the_gate_refuses_shuffled_labels(start):
    pairs = clause_pairs(90)
    labels = np.random.default_rng(0).permutation([p.connective for p in pairs]).tolist()
    shuffled = [replace(p, connective=label) for p, label in zip(pairs, labels, strict=True)]
    assert not retrain(start, events_of(shuffled))[1].passed


def test_the_threshold_finds_a_label_that_is_always_second():
    scores = torch.tensor([[-1.0, 0.0]] * 5 + [[-4.0, 0.0]] * 30)
    assert -4 < best_threshold(scores, torch.tensor([0] * 5 + [1] * 30), null=1) < -1


@pytest.mark.parametrize("null", [NONE, None])
def test_a_head_from_before_links_were_read_ignores_them_until_a_retrain(start, null):
    InventoryFile(start.settings).mark_null_label(null)
    head = start.scorer().head
    narrow = {n: getattr(head, n)[..., :-CLAUSE_WIDTH] for n in ("weight", "centre", "spread")}
    root = replace(head, **narrow)
    head = replace(root, weight=root.weight + 1e-4)
    old = start.with_version("", replace(start.version, head=head, root=root))
    vectors = old.vectors.of([Pair("机は安いので、", "本は高い。")])
    unread = torch.cat([vectors[:, :-CLAUSE_WIDTH], torch.zeros(1, CLAUSE_WIDTH)], dim=1)
    assert torch.equal(old.scorer().scores(vectors), old.scorer().scores(unread))
    new = old.with_version("", retrain(old, events_of(clause_pairs(3)))[0])
    assert new.predict("机が安ければ、", "本は高い。").top == "条件"


@pytest.mark.parametrize(("right", "passes"), [(0.74, True), (0.5, False)])
def test_without_a_null_label_one_hit_fewer_does_not_outweigh_a_lower_loss(
    tsunagi, tiny, tmp_path, monkeypatch, right, passes
):
    def fit(_logits, _targets, prefix):
        loss, accuracy = (2.0, 0.75) if prefix else (1.0, right)
        return {f"{prefix}loss": loss, f"{prefix}accuracy": accuracy}

    monkeypatch.setattr("pretrain.retrain.gate._fit", fit)
    (file := tmp_path / "labels.csv").write_text(f"label,null\n{CAUSE},\n{NONE},", encoding="utf-8")
    tsunagi("project", "add", "plain", "--labels", file)
    start = Predictor.load(tiny, project="plain")
    assert retrain(start, events_of(clause_pairs(90)))[1].passed == passes
