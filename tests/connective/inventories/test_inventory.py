import pytest

from connective.errors import TsunagiError
from connective.inventories.inventory import GROUPS_IN_ENGLISH, parse_connective, shipped_inventory
from connective.inventories.inventory_file import InventoryFile


def test_the_paper_has_21_connectives_in_8_groups():
    paper = shipped_inventory().select("paper")
    assert (len(paper), len(paper.groups)) == (21, 8)
    assert paper.group_of("つまり") == paper.group_of("だから")
    assert paper.group_of("ただし") == paper.group_of("しかし")


def test_every_connective_is_described_in_both_languages():
    inventory = shipped_inventory()
    for connective in inventory:
        assert connective.gloss_ja and connective.gloss_en
        assert connective.relation in GROUPS_IN_ENGLISH
        assert inventory[connective.headword].relation == connective.relation


def test_own_connectives_join_the_extended_inventory_alone(settings):
    InventoryFile(settings).add([parse_connective({"word": " てか、", "relation": "=雑談"})])
    assert InventoryFile(settings).current().group_of("てか") == "=雑談"
    assert "てか" not in InventoryFile(settings).current().select("paper")
    InventoryFile(settings).remove("てか")
    assert InventoryFile(settings).current().words == shipped_inventory().words


@pytest.mark.parametrize(
    ("word", "relation", "cause"),
    [
        ("しかし", "逆接", "already"),
        ("but", "逆接", "Japanese word"),
        ("なし", "逆接", "can't be a connective"),
        ("てか", "", "needs a group"),
        ("あ" * 31, "逆接", "limit is 30"),
    ],
)
def test_a_bad_connective_is_refused(settings, word, relation, cause):
    with pytest.raises(TsunagiError, match=cause):
        InventoryFile(settings).add([parse_connective({"word": word, "relation": relation})])
    assert not settings.own_connectives.exists()
