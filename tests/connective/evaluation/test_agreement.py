import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from connective.evaluation.agreement import agreement, agreement_with_others

UNITS = st.lists(st.dictionaries(st.sampled_from("abcd"), st.sampled_from("123")), min_size=2)


def reference(units, value=int):
    table = [[value(u[name]) if name in u else np.nan for u in units] for name in "abcd"]
    return krippendorff.alpha(table, level_of_measurement="nominal")


@given(UNITS)
def test_alpha_is_krippendorffs(units):
    ours = agreement(units)
    assume(len(ours.by_label) > 1)
    assert ours.alpha == pytest.approx(reference(units))
    for label, (_, alpha) in ours.by_label.items():
        assert alpha == pytest.approx(reference(units, lambda vote, one=label: int(vote == one)))


def test_words_of_one_group_agree_by_group():
    units = [{"a": "しかし", "b": "でも"}, {"a": "また", "b": "また", "c": "また"}]
    assert agreement(units).alpha < agreement(units, lambda w: str(w == "また")).alpha == 1
    assert agreement(units[1:]).alpha is None
    assert agreement_with_others(units) == {"a": 2 / 3, "b": 2 / 3, "c": 1}
