"""Every rule's own examples."""

import pkgutil

import pytest

from connective.checker import rules
from connective.checker.fit import judgement
from connective.checker.rules import RULES
from connective.data import read_data
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import shipped_inventory
from tests.checks import findings_of
from tests.toys import revised


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_rule_agrees_with_its_examples(rule, request, monkeypatch):
    judge, predictor = (
        judgement.judge_joints,
        rule.asks_about and request.getfixturevalue("predictor"),
    )

    def wanting_a_word_everywhere(*arguments):  # which the tiny model never learned to do
        for said in judge(*arguments):
            yield said._replace(is_missing=said.prediction.pair.connective is None)

    def found_in(text):
        found = findings_of(Manuscript.from_text(text, "a.txt"), predictor, style=rule.style)
        return [finding for finding in found if finding.kind == rule.name]

    monkeypatch.setattr(judgement, "judge_joints", wanting_a_word_everywhere)
    assert rule.valid and rule.invalid
    for text in rule.valid:
        assert found_in(text) == [], text
    for marked, corrected in rule.invalid.items():
        text = marked.replace("⟦", "").replace("⟧", "")
        [finding] = found_in(text)
        assert (finding.start, finding.end) == (marked.index("⟦"), marked.index("⟧") - 1), marked
        assert finding.why.en != finding.why.ja
        assert all(all(suggestion.meaning) for suggestion in finding.suggestions)
        assert [revised(text, [s.edit]) for s in finding.suggestions[:1]] == (
            [corrected] if corrected else []
        )
        assert not corrected or found_in(corrected) == []


def test_every_module_is_in_the_list():
    modules = {found.name for found in pkgutil.iter_modules(rules.__path__)} - {"rule"}
    assert modules == {name.replace("-", "_") for name in RULES}


def test_synonyms_are_headwords_of_the_inventory():
    words = [word for row in read_data("synonyms.csv") for word in row["words"].split()]
    assert [word for word in words if shipped_inventory()[word].headword != word] == []
