"""A verb's forms, from its dictionary form and its conjugation type (活用型) in ipadic."""

from connective.japanese.words import Word

_A_ROW = dict(zip("うくぐすつぬぶむる", "わかがさたなばまら", strict=True))
_PAST = dict(
    zip(
        "うくぐすつぬぶむる",
        ["った", "いた", "いだ", "した", "った", "んだ", "んだ", "んだ", "った"],
        strict=True,
    )
)


def past(verb: Word) -> str:
    if not verb.conjugation.startswith("五段"):
        return _stem(verb, "き") + "た"
    if verb.conjugation.startswith("五段・カ行促音便"):  # 行く
        return verb.lemma[:-1] + "った"
    if verb.conjugation == "五段・ワ行ウ音便":  # 問う
        return verb.lemma + "た"
    return verb.lemma[:-1] + _PAST[verb.lemma[-1]]


def negative(verb: Word) -> str:
    if verb.lemma in ("ある", "有る"):
        return "ない"
    is_godan = verb.conjugation.startswith("五段")
    return (verb.lemma[:-1] + _A_ROW[verb.lemma[-1]] if is_godan else _stem(verb, "こ")) + "ない"


def _stem(verb: Word, of_kuru: str) -> str:
    if verb.conjugation.startswith("サ変"):
        return verb.lemma[:-2] + ("じ" if verb.lemma.endswith("ずる") else "し")
    return verb.lemma[:-2] + of_kuru if verb.conjugation == "カ変・クル" else verb.lemma[:-1]
