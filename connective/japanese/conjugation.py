"""A word's forms, from its dictionary form and its conjugation type (活用型) in ipadic.

Only the end of the dictionary form changes, so it may be a whole clause: 薬を飲む, 薬を飲んだ.
"""

from typing import Protocol

ADJECTIVE = "形容詞"  # and whatever conjugates like one: ない, たい, らしい
COPULA = "特殊・ダ"

_ENDINGS = "うくぐすつぬぶむる"
_A_ROW, _I_ROW, _E_ROW = (
    dict(zip(_ENDINGS, row, strict=True))
    for row in ("わかがさたなばまら", "いきぎしちにびみり", "えけげせてねべめれ")
)
_PAST = dict(
    zip(
        _ENDINGS,
        ["った", "いた", "いだ", "した", "った", "んだ", "んだ", "んだ", "った"],
        strict=True,
    )
)


class Conjugable(Protocol):
    @property
    def lemma(self) -> str: ...

    @property
    def conjugation(self) -> str: ...


def past(word: Conjugable) -> str:
    if word.conjugation == COPULA:
        return word.lemma + "った"
    if word.conjugation == ADJECTIVE:
        return _adjective_stem(word) + "かった"
    if not _is_godan(word):
        return _stem(word, "き") + "た"
    if word.conjugation.startswith("五段・カ行促音便"):  # 行く
        return (word.lemma[:-2] + "い" if word.lemma.endswith("ゆく") else word.lemma[:-1]) + "った"
    if word.lemma.endswith(("問う", "乞う", "請う")):
        return word.lemma + "た"
    return word.lemma[:-1] + _PAST[word.lemma[-1]]


def te_form(word: Conjugable) -> str:
    if word.conjugation == COPULA:
        return word.lemma[:-1] + "で"
    if word.conjugation == ADJECTIVE:
        return _adjective_stem(word) + "くて"
    form = past(word)
    return form[:-1] + ("で" if form.endswith("だ") else "て")


def conditional(word: Conjugable) -> str:
    """What ば follows: 飲め, 高けれ, 静かであれ."""
    if word.conjugation == COPULA:
        return word.lemma[:-1] + "であれ"
    if word.conjugation == ADJECTIVE:
        return _adjective_stem(word) + "けれ"
    return word.lemma[:-1] + _E_ROW[word.lemma[-1]]


def continuative(verb: Conjugable) -> str:
    """What ながら follows: 飲み, 食べ."""
    return verb.lemma[:-1] + _I_ROW[verb.lemma[-1]] if _is_godan(verb) else _stem(verb, "き")


def negative(verb: Conjugable) -> str:
    if verb.lemma in ("ある", "有る"):
        return "ない"
    stem = verb.lemma[:-1] + _A_ROW[verb.lemma[-1]] if _is_godan(verb) else _stem(verb, "こ")
    return stem + "ない"


def _is_godan(verb: Conjugable) -> bool:
    return verb.conjugation.startswith("五段")


def _stem(verb: Conjugable, of_kuru: str) -> str:
    if verb.conjugation.startswith("サ変"):
        return verb.lemma[:-2] + ("じ" if verb.lemma.endswith("ずる") else "し")
    return verb.lemma[:-2] + of_kuru if verb.conjugation == "カ変・クル" else verb.lemma[:-1]


def _adjective_stem(adjective: Conjugable) -> str:
    is_ii = adjective.lemma.endswith("いい") and not adjective.lemma.endswith(
        ("かわいい", "可愛いい")
    )
    return adjective.lemma[:-2] + "よ" if is_ii else adjective.lemma[:-1]
