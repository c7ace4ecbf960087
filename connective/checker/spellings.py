"""The ways to spell one connective, and whether some letters in a sentence are that word.

A row of data/spellings.csv is one word with one reading. The inventory's `spelling_of` also joins
variants that sound different, such as これに対し and これに対して, and a text may well use both.
`koyobun` is the spelling of 公用文における漢字使用等について (内閣訓令, 2010), where it gives one.
`stands` says where the letters are this word and no other:

    opening   at the head of a sentence, before a comma (所が変われば is a noun)
    comma     also between two commas (更に大きい is an adverb)
    clause    also at the head of a clause, if ipadic calls it a conjunction and no name follows
    phrases   also between two phrases, if ipadic calls it a conjunction or an adverb
    nouns     also between two nouns, where no verb could stand (全国に及び, 先生をおよびする)
    anywhere  wherever it is a whole word
"""

import re
from collections.abc import Container, Mapping
from typing import Literal, NamedTuple

from connective.data import read_data
from connective.japanese.words import Word, tag

Certainty = Literal["certain", "likely"]

_COMMAS = tuple("、,，､")
_CLAUSE_EDGES = (*_COMMAS, "（", "(")
_DEPENDENT = ("助詞", "助動詞")
# What makes a noun of politeness into a verb: およびする, およびになる, およびたてする.
_LIGHT_VERBS = re.compile(
    "にな|いた[さしすせだ]|致し|頂[いきくけ]|くださ|下さ|申し上|でき"
    "|(?:[ただ立]て|[だ出]し|[か掛]け|[と止]め)(?:し[てたま]|する|いたし|致し|申し)"
)
_CONTEXT = 12  # characters, which is enough to tell the neighbouring word


class Spellings(NamedTuple):
    words: tuple[str, ...]  # the one in kana first
    koyobun: str
    stands: str


_ROWS = [
    Spellings((row["kana"], *row["kanji"].split()), row["koyobun"], row["stands"])
    for row in read_data("spellings.csv")
]
SPELLINGS = {word: row for row in _ROWS for word in row.words}
KOYOBUN = {word: row.koyobun for word, row in SPELLINGS.items() if row.koyobun not in ("", word)}
_LONGER = {word: [w for w in SPELLINGS if word in w and w != word] for word in SPELLINGS}


def certainty_of(
    text: str, start: int, end: int, words: Mapping[int, Word], word_ends: Container[int]
) -> Certainty | None:
    """How sure it is that `text[start:end]` is a connective. `words` are the text's, by start."""
    word = text[start:end]
    stands = SPELLINGS[word].stands if word in SPELLINGS else "clause"
    before, after = text[max(0, start - _CONTEXT) : start].rstrip(), text[end : end + _CONTEXT]
    if any(text.startswith(w, max(0, start - w.index(word))) for w in _LONGER.get(word, ())):
        return None
    opens_clause = not before or before.endswith(_CLAUSE_EDGES)
    if after.startswith(_COMMAS) and (not before or (opens_clause and stands != "opening")):
        return "likely" if len(word) == 1 and _is_among_names(before, after) else "certain"
    if stands in ("opening", "comma") or start not in words or end not in word_ends:
        return None
    own, following = words[start], words.get(end)
    match stands:
        case "anywhere":
            is_kana = word == SPELLINGS[word].words[0]  # which may be other words: これしかしない
            is_word = not is_kana or own.pos in ("接続詞", "副詞", "連体詞")
        case "nouns":
            is_word = _ends_a_noun(before) and _starts_a_noun(after)
        case "phrases":
            is_word = own.surface == word and own.pos in ("接続詞", "副詞")
        case _:
            is_word = opens_clause and own.pos == "接続詞" and own.surface == word
            if is_word and len(word) == 1 and following:
                return _before(following)
    return "certain" if is_word else None


def _before(following: Word) -> Certainty | None:
    """One kanji with no comma after it may begin a name or a compound: 又三郎, 尚武."""
    if following.pos in _DEPENDENT or following.subtype in ("固有名詞", "接尾"):
        return None
    is_apart = following.pos in ("連体詞", "副詞") or following.subtype == "代名詞"
    return "certain" if is_apart else "likely"


def _is_among_names(before: str, after: str) -> bool:
    """Between two commas, one kanji may be a name in a list: 健、尚、翔の三人."""
    neighbours = [*tag(before)[-2:-1], *tag(after)[1:2]] if before else []
    return any(word.subtype == "固有名詞" for word in neighbours)


# Each side is tagged by itself, since ipadic misreads its neighbours once it has misread the word.
def _ends_a_noun(before: str) -> bool:
    if not (words := tag(before + "と")[:-1]):
        return True
    # What could only end a sentence is the end of a noun that ipadic lacks: ひらがな, からだ.
    is_misread = words[-1].subtype == "終助詞" or words[-1].surface == "だ"
    return is_misread or words[-1].pos not in (*_DEPENDENT, "連体詞")


def _starts_a_noun(after: str) -> bool:
    if not (words := tag("と、" + after)[2:]) or _LIGHT_VERBS.match(after):
        return False
    first = words[0]
    is_dependent = first.pos in _DEPENDENT or first.subtype in ("非自立", "句点")
    return not is_dependent and first.lemma not in ("する", "なる", "ある")
