import pytest

from connective.inference.result import Prediction
from connective.inventories.candidates import inventory_of
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair
from ui.page.phrases import headline


@pytest.mark.parametrize(("share", "opening"), [(0.65, "The model is unsure"), (0.9, "Probably")])
def test_the_better_of_two_options_needs_a_clear_lead(share, opening):
    offered = inventory_of(("でも", "だから"), shipped_inventory())
    shares = {"でも": share, "だから": 1 - share}
    answer = Prediction(Pair("雨です。", "出かけません。"), shares, offered, "default")
    assert headline(answer).en.startswith(opening)
