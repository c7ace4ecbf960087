"""From a pasted exercise to its answers."""

import json
import subprocess
import sys

import pytest

from connective import Predictor
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair, take_off_opening

PASSAGE = "机は安い。（ A ）、本は高い。（ B ）、鍵は高い。\nA 1 また 2 しかし\nB 1 また 2 でも"
INSIDE = "コーヒー（を・へ）飲みました。"


@pytest.fixture(scope="module")
def compact():
    return Predictor.load("compact")


def test_a_passage_has_an_answer_for_each_blank_and_the_shape_of_one(tiny):
    row = Predictor.load(tiny).predict(PASSAGE).as_row()
    first, second = row.pop("blanks")
    assert row == first
    assert (first["blank"], list(first["probabilities"])) == ("A", ["しかし", "また"])
    assert (second["blank"], set(second["probabilities"])) == ("B", {"また", "でも"})
    assert [second[key] for key in ("earlier", "first", "second")] == [
        "机は安い。",
        "本は高い。",
        "鍵は高い。",
    ]


def test_a_blank_inside_a_sentence_is_answered_among_its_options(compact):
    answer = compact.predict(INSIDE)
    assert list(answer.probabilities) == ["を", "へ"] and answer.is_inside
    assert answer.joined == "コーヒーを飲みました。"
    assert sum(answer.probabilities.values()) == pytest.approx(1)
    assert sum(answer.groups.values()) == pytest.approx(1)
    assert compact.predict("コーヒー（へ・を）飲みました。").bars == pytest.approx(answer.bars)


def test_furigana_change_no_answer(compact):
    plain = compact.predict("雨が降った。", "一方、試合は続いた。")
    printed = compact.predict(
        "雨（あめ）が降（ふ）った。", "一方（いっぽう）、試合（しあい）は続いた。"
    )
    assert printed.probabilities == plain.probabilities
    assert (printed.written, printed.pair.key) == ("一方", plain.pair.key)


def test_a_sentence_keeps_its_furigana_when_its_connective_is_taken_off():
    taken = take_off_opening("例（たと）えば、猫（ねこ）だ。", shipped_inventory())
    assert taken == ("猫（ねこ）だ。", "例えば")


def test_the_terminal_shows_what_was_read_and_every_answer(tsunagi, tiny):
    lines = tsunagi("predict", PASSAGE, "--model", tiny).stdout.splitlines()
    assert [line for line in lines if line.startswith(("Read as", "Options"))] == [
        "Read as: 机は安い。（A）本は高い。",
        "Options: また・しかし",
        "Read as: 机は安い。本は高い。（B）鍵は高い。",
        "Options: また・でも",
    ]


def test_a_file_may_mix_exercises_with_pairs(tsunagi, tiny, tmp_path):
    rows = [{"first": PASSAGE, "second": ""}, Pair("机は安い。", "本は高い。").as_row()]
    lines = (json.dumps(row | {"id": number}) for number, row in enumerate(rows))
    (file := tmp_path / "a.jsonl").write_text("\n".join(lines), "utf-8")
    printed = tsunagi("predict", "--file", file, "--model", tiny).stdout.splitlines()
    answers = [json.loads(line) for line in printed]
    assert [(a["id"], len(a.get("blanks", []))) for a in answers] == [(0, 2), (1, 0)]


@pytest.mark.large_model
def test_the_default_model_closes_a_clause_without_loading_transformers():
    program = (
        "import sys; from connective import Predictor; p = Predictor.load('default')\n"
        "print(p.predict('薬を飲んだ（ので・のに）、熱が下がらない。').top)\n"
        "print(p.encoder.arithmetic != 'int8 on cpu' or 'transformers' not in sys.modules)"
    )
    command = [sys.executable, "-X", "utf8", "-c", program]
    assert subprocess.check_output(command, encoding="utf-8").split() == ["のに", "True"]
