import pytest

from connective.pairs.pair import Pair
from db.labels.label import Label
from db.labels.search import Filter, all_matches, count_matches

PAIR = Pair("本を読んだ。", "机は高い。")


@pytest.mark.parametrize("annotator", ["", "a"])
def test_the_link_ga_is_counted_and_found_apart_from_the_connective(store, annotator):
    for pair in PAIR, PAIR.as_one_sentence(), Pair("犬だ。", "猫だ。").as_one_sentence():
        store.save(Label(pair, "が", annotator="a"))
    deleted = store.save(Label(Pair("犬だ。", "鳥だ。"), "が", annotator="a"))
    store.delete(deleted.pair_id, "a", is_admin=False)
    counted = count_matches(store.database, Filter(annotator=annotator))
    assert store.counts() == counted == {"〜が": 2, "が": 1}
    for word, kinds in ("が", [False]), ("〜が", [True, True]):
        found = all_matches(store.database, Filter(connective=word, annotator=annotator))
        assert [history.pair.is_one_sentence for history in found] == kinds
