import pytest

from connective.errors import FullError, NotFoundError
from connective.pairs.pair import Pair
from db.annotation import suggestions
from db.labels.label import Label

PAIR = Pair("犬だ。", "猫だ。")


def test_each_visitors_newest_stands_and_only_so_many_wait(store, monkeypatch):
    monkeypatch.setattr(suggestions, "MAX_WAITING", 3)
    tray = suggestions.Suggestions(store.database)
    given = zip("aab", ("また", "でも", "また"), strict=True)
    first, second, others = (tray.add(visitor, Label(PAIR, word)) for visitor, word in given)
    assert tray.waiting() == [second, others]
    assert tray.add("a", Label(PAIR, "でも")).is_repeat
    with pytest.raises(FullError):
        tray.add("c", Label(PAIR, "また"))
    tray.withdraw(second.id)
    assert tray.find("a", PAIR) == first
    with pytest.raises(NotFoundError):
        tray.withdraw(10**30)
    tray.drop_until(first.recorded_at)
    assert tray.waiting() == [others]
