"""A text for a worksheet, and predictions that hold a given opinion of its blanks."""

from connective.formats.documents.manuscript import Manuscript
from connective.inference.result import Prediction
from connective.inventories.inventory import shipped_inventory
from connective.worksheets.blanks import blanks_in
from connective.worksheets.questions import questions_from

TEXT = (
    "窓を開けて寝たので、かぜをひきました。だから、学校を休みました。でも、宿題はしました。"
    "薬を飲んだのに、熱が下がりません。"
)


def believing(blank, shares):
    """The other words share what is left."""
    known = blank.pair.labels_among(shipped_inventory())
    others = [word for word in known.words if word not in shares]
    rest = dict.fromkeys(others, (1 - sum(shares.values())) / len(others))
    return Prediction(blank.pair, shares | rest, known, "given")


def questions_in(text, level=None):
    blanks = blanks_in(Manuscript.from_text(text, "a.txt"), level)
    return questions_from(blanks, [believing(blank, {blank.answer: 0.95}) for blank in blanks])
