"""Which bare joints reach a large model, and what is asked of a paragraph's opening."""

from dataclasses import replace

import numpy as np
import pytest

from connective.checker.fit import judgement, screen
from connective.formats.documents.manuscript import Manuscript
from connective.inference.versions.memory import Memory
from connective.pairs.pair import Pair
from tests.checks import findings_of

PLAIN = Pair("調査は昨年の四月に行った。", "対象は市内の中学生三百人である。")
TURN = Pair(
    "在宅勤務には、通勤の負担が減るという利点がある。", "同僚との会話が減るという欠点もある。"
)


@pytest.fixture
def large(predictor, monkeypatch):
    monkeypatch.setattr(screen, "_SMALL_WIDTH", 0)
    return predictor


def test_a_small_model_reads_every_joint(predictor):
    assert screen.worth_asking(predictor, [PLAIN]) == [True]


def test_a_large_model_is_spared_only_the_plain_bare_joints(large, monkeypatch):
    judge, asked = judgement.judge_joints, []
    monkeypatch.setattr(
        judgement, "judge_joints", lambda p, pairs: asked.extend(pairs) or judge(p, pairs)
    )
    written = replace(PLAIN, connective="なお")
    sections = [
        f"{p.first}{'なお、' * bool(p.connective)}{p.second}" for p in (PLAIN, TURN, written)
    ]
    findings_of(Manuscript.from_text("\n\n# 節\n\n".join(sections), "a.md"), large)
    assert {(p.first, p.connective) for p in asked} == {(TURN.first, None), (PLAIN.first, "なお")}


def test_a_labelled_pair_and_its_light_edit_pass(large):
    memory = Memory.of([PLAIN], np.ones((1, 8)), np.ones((1, 2)), [True])
    taught = large.with_version("", replace(large.version, memory=memory))
    edited = replace(PLAIN, first="調査は昨年の五月に行った。")
    other = Pair("設定はファイルに保存されます。", "ファイルの場所は環境変数で指定します。")
    assert screen.worth_asking(large, [PLAIN, edited]) == [False, False]
    assert screen.worth_asking(taught, [PLAIN, edited, other]) == [True, True, False]


@pytest.mark.parametrize(("between", "expected"), [("\n\n", ["しかし"]), ("", [])])
def test_a_turn_is_marked_only_where_it_opens_a_paragraph(
    predictor, monkeypatch, between, expected
):
    judge = judgement.judge_joints

    def turning(*arguments):  # the tiny model never learned to want a word
        return (said._replace(is_missing=False, is_turn=True) for said in judge(*arguments))

    monkeypatch.setattr(judgement, "judge_joints", turning)
    found = findings_of(Manuscript.from_text(f"皿は安い。{between}鍵は高い。", "a.md"), predictor)
    assert [finding.suggestions[0].word for finding in found] == expected
