from connective.inventories.inventory import Connective
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from db.labels.label import Label

PAIR = Pair("犬だ", "猫だ")


def test_a_definition_is_never_overwritten_and_goes_only_once_unused(tsunagi, store, settings):
    add = "connectives", "add", "てか"
    assert [tsunagi(*add, "雑談", "--gloss", "話を変える").returncode for _ in range(2)] == [0, 0]
    assert "remove it and add it again" in tsunagi(*add, "換言").stderr
    assert InventoryFile(settings).current().own == [
        Connective("てか", "雑談", gloss_ja="話を変える")
    ]

    saved = store.save(Label(PAIR, "また", ["てか"]))
    assert "There are 1" in tsunagi("connectives", "remove", "てか").stderr
    store.delete(saved.pair_id, actor="boss", is_admin=True)
    assert tsunagi("connectives", "remove", "てか、").stdout == "Removed てか.\n"
    assert InventoryFile(settings).current().own == []
    assert "isn't one of your own" in tsunagi("connectives", "remove", "しかし").stderr


def test_a_word_shipped_since_keeps_the_users_definition(tsunagi, store, settings):
    InventoryFile(settings).restore([Connective("まず", "手始め")])
    assert "already defined, in 手始め" in tsunagi("connectives", "add", "まず", "順序").stderr
    tsunagi("connectives", "add", "てか", "雑談")
    assert store.save(Label(PAIR, "まず")).label.definitions[0]["relation"] == "手始め"
    assert "There are 1" in tsunagi("connectives", "remove", "まず").stderr
