"""The links that join two clauses in one sentence, as data/links.csv has them, and the joining.

spellings   other ways to write it
form        what it follows: the clause as it ends a sentence (`final`), or its `plain`,
            `dictionary`, `past`, `te`, `conditional`, `stem` or `negative` form
copula      what stands for だ before it, after a な-adjective and after a noun; - is nothing
takes       the kinds of predicate that it can follow; `any` is all but a guess in だろう
polite      whether です and ます stay before it: `always`, `never`, or in `deferential` speech
refuses     the modalities that the second clause can't have
instead     links for the clauses that it refuses, the most usual first
connective  the word that says the same at the start of a sentence
"""

import re
from dataclasses import dataclass
from functools import cache

from connective.data import read_data
from connective.errors import Message
from connective.japanese.conjugation import conditional, continuative, past, te_form
from connective.japanese.modality import body_of, modalities_of
from connective.japanese.predicates import Predicate, predicate_of
from connective.japanese.words import tag

_ANY = ("action", "state", "negative", "adjective", "noun")
_PART_OF_THE_FORM = {"te": "て", "past": "た", "negative": "ない"}
_PROGRESSIVE = re.compile("(?<=[てで])い?る$")
_TURNS = ("が", "けど", "けれど", "けれども", "から", "ので", "し", "ば", "たら", "なら")
_LONGEST = 45  # characters


@dataclass(frozen=True)
class Link:
    word: str
    spellings: tuple[str, ...]
    relation: str
    register: str
    form: str
    copula: tuple[str, ...]
    takes: tuple[str, ...]
    polite: str
    refuses: tuple[str, ...]
    instead: tuple[str, ...]
    connective: str
    gloss_ja: str
    gloss_en: str

    @property
    def gloss(self) -> Message:
        return Message(self.gloss_en, self.gloss_ja)

    @property
    def shows_tense(self) -> bool:
        return self.form in ("final", "plain")

    def can_follow(self, predicate: Predicate) -> bool:
        return predicate.kind in self.takes or ("any" in self.takes and predicate.kind in _ANY)

    def tail(self, spelling: str) -> str:
        """What is added to the form: ても is the て form and も."""
        return spelling.removeprefix(_PART_OF_THE_FORM.get(self.form, ""))


@cache
def links() -> dict[str, Link]:
    """By every spelling, in the table's order."""
    lists = ("spellings", "copula", "takes", "refuses", "instead")
    found: dict[str, Link] = {}
    for row in read_data("links.csv"):
        link = Link(**row | {name: tuple(row[name].split()) for name in lists})  # type: ignore[arg-type]
        found |= dict.fromkeys((link.word, *link.spellings), link)
    return found


def attach(first: str, spelling: str, *, keep_polite: bool = False) -> str | None:
    """The first clause with the link: 薬を飲みました。 and ても give 薬を飲んでも.

    None where the link can't follow that clause, as ながら can't follow 静かだ. With
    `keep_polite`, です and ます stay wherever grammar allows, as in 着きましたら.
    """
    link = links()[spelling]
    if (predicate := _predicate_before(link, first)) is None:
        return None
    if not keep_polite and _is_stilted(predicate, link):
        return predicate.plain + spelling
    stays_polite = link.polite == "always" or (
        link.polite == "deferential" and (keep_polite or predicate.is_deferential)
    )
    polite = _polite_form(predicate, link) if stays_polite and predicate.is_polite else None
    return (polite or _form(predicate, link)) + link.tail(spelling)


def can_join(first: str, spelling: str) -> bool:
    return _predicate_before(links()[spelling], first) is not None


def join(first: str, spelling: str, second: str) -> str | None:
    """Two sentences as one. None where the link can't follow the first."""
    clause = attach(first, spelling)
    return clause and f"{clause}、{second_clause(spelling, second)}"


def second_clause(spelling: str, second: str) -> str:
    """The second sentence as it stands after the link."""
    second = second.strip().lstrip("、，, \u3000")
    return _with_tari(second) if spelling == "たり" else second


def refused_modality(spelling: str, second: str) -> str | None:
    """What the second clause does that can't follow the link, such as `request` after のに."""
    refuses = links()[spelling].refuses
    refused = next((each for each in refuses if each in modalities_of(second)), None)
    if not refused:
        return None
    # In a long clause, or past a further link, the link may govern only the first part.
    body = body_of(second)
    turns = (
        word.surface in _TURNS and word.subtype in ("接続助詞", "*") for word in tag(body)[:-1]
    )
    return refused if len(body) <= _LONGEST and not any(turns) else None


def _predicate_before(link: Link, first: str) -> Predicate | None:
    predicate = predicate_of(first)
    if not link.can_follow(predicate) and _PROGRESSIVE.search(predicate.lemma):
        predicate = predicate_of(_simple_past(predicate))  # 聞いている gives 聞きながら
    return predicate if link.can_follow(predicate) else None


def _is_stilted(predicate: Predicate, link: Link) -> bool:
    """Teachers correct 遠いですので, and 痛いんですから, which sounds like a reproach."""
    if link.word == "から":
        return bool(predicate.explanation)
    return link.word == "ので" and predicate.kind != "noun" and predicate.final.endswith("です")


def _simple_past(progressive: Predicate) -> str:
    te = _PROGRESSIVE.sub("", progressive.lemma)
    return te[:-1] + ("た" if te.endswith("て") else "だ")


def _form(predicate: Predicate, link: Link) -> str:
    match link.form:
        case "final":
            return predicate.final
        case "te":
            return te_form(predicate)
        case "past":
            return past(predicate)
        case "conditional":
            return re.sub("ではなけれ$", "でなけれ", conditional(predicate))
        case "stem":
            return continuative(predicate)
    if link.word == "なら" and predicate.explanation:  # 行くのなら
        return re.sub("(?:だ|です)$", "", predicate.final)
    if predicate.is_past and link.shows_tense:
        return past(predicate)
    if predicate.kind != "noun":
        return predicate.lemma
    return predicate.lemma[:-1] + link.copula[not predicate.is_na_adjective].strip("-")


def _polite_form(predicate: Predicate, link: Link) -> str | None:
    """None where only the plain form will do: there is no 高いでしたら."""
    if link.form == "final":
        return predicate.final
    if predicate.explanation:
        return None
    if link.shows_tense:
        return predicate.final
    present = re.sub("(?<=ません)でした$", "", predicate.final)
    present = re.sub("(?<=[まで])した$", "す", present)
    if present.endswith("です") and predicate.kind != "noun":
        return None
    if link.form == "dictionary":
        return present
    stem = present + "でし" if present.endswith("ません") else present[:-1] + "し"
    return stem + _PART_OF_THE_FORM[link.form]


def _with_tari(second: str) -> str:
    """たり comes in twos: 音楽を聞きます becomes 音楽を聞いたりします."""
    predicate = predicate_of(second)
    if predicate.kind == "guess" or re.search("[ただ]り(?!な|ま|る)", second):
        return second
    rest = second[len(predicate.final) :] if second.startswith(predicate.final) else ""
    does = [["する", "した"], ["します", "しました"]][predicate.is_polite][predicate.is_past]
    if second.rstrip("。").endswith(("ください", "ましょう")):
        does, rest = ("してください。" if "ください" in second[-6:] else "しましょう。"), ""
    return past(predicate) + "り" + does + rest
