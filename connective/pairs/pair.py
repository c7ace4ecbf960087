"""Pairs of sentences: their identity, their permanent split, and files of them."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from connective.errors import Message, TsunagiError
from connective.formats.tables.rows import Columns, MissingColumnError, Row, read_rows
from connective.inventories.candidates import parse_candidates
from connective.inventories.inventory import BETWEEN_ITEMS, LINKS, Inventory, shipped_inventory
from connective.inventories.links import link_inventory
from connective.japanese.furigana import without_furigana
from connective.japanese.links import links
from connective.japanese.opening import find_opening
from connective.japanese.text import check_sentences, check_storable, fold, normalise

Split = Literal["train", "dev", "test"]

PAIR_COLUMNS: Columns = {
    "first": ("s1", "sentence1", "文1", "前文", "前の文"),
    "second": ("s2", "sentence2", "文2", "後文", "後の文"),
    **Inventory.label_columns,
    "source": (),
    "document": (),
}
_LONGEST_OPENING = 100  # characters, with its furigana and its comma
ONE_SENTENCE: Row = {"inventory": LINKS}  # the mark of a pair whose label is a link
_LABEL = Message("The label", "ラベル")
_REFUSALS = {
    "answer": ("reject", "ignore"),
    "status": ("rejected", "discarded"),
    "was_cancelled": ("true",),
    "last_action": ("rejected", "skipped"),
}


def pair_columns(inventory: Inventory | None) -> Columns:
    own = (inventory or Inventory).label_columns
    return {
        name: headers
        for name, headers in (PAIR_COLUMNS | own).items()
        if name in own or name not in Inventory.label_columns
    }


def with_label_key(row: Row, inventory: Inventory) -> Row:
    """A row as users get it."""
    return {inventory.label_key if key == "connective" else key: row[key] for key in row}


def digest(text: str) -> int:
    """A hash that is the same on every machine and in every release."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8], "big")


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    connective: str | None = None
    extra: Row = field(default_factory=dict)  # the other keys, carried along

    @property
    def source(self) -> str:
        return str(self.extra.get("source") or "")

    @property
    def candidates(self) -> tuple[str, ...]:
        return parse_candidates(self.extra.get("candidates"))

    @property
    def is_one_sentence(self) -> bool:
        return self.extra.get("inventory") == LINKS

    def as_one_sentence(self) -> "Pair":
        return replace(self, extra=self.extra | ONE_SENTENCE)

    def with_text(self, first: str, second: str) -> "Pair":
        """Other text, to be joined in the same way."""
        return (
            Pair(first, second).as_one_sentence() if self.is_one_sentence else Pair(first, second)
        )

    def labels_among(self, project: Inventory) -> Inventory:
        """What can be its label, in a project with these labels."""
        return link_inventory() if self.is_one_sentence and project.has_links else project

    @property
    def key(self) -> str:
        """The same for every way of typing two sentences. As one, they are another pair."""
        return self._key_of(self._normalised())

    @property
    def keys(self) -> tuple[str, ...]:
        """Its key and, if it has furigana, the one that it was stored under before schema 0007."""
        texts = dict.fromkeys([self._normalised(), self._normalised(keep_furigana=True)])
        return tuple(map(self._key_of, texts))

    def _key_of(self, text: str) -> str:
        return hashlib.sha256((text + f"\n{LINKS}" * self.is_one_sentence).encode()).hexdigest()

    @property
    def split(self) -> Split:
        """Eight tenths train, a tenth dev and a tenth test. A document's pairs stay together."""
        tenth = digest(str(self.extra.get("document") or self._normalised())) % 10
        return "dev" if tenth == 8 else "test" if tenth == 9 else "train"

    def _normalised(self, keep_furigana: bool = False) -> str:
        sentences = self.first, self.second
        return "\n".join(normalise(each, keep_furigana=keep_furigana) for each in sentences)

    def as_row(self) -> Row:
        label = {} if self.connective is None else {"connective": self.connective}
        return {"first": self.first, "second": self.second} | label | self.extra


def take_off_opening(second: str, inventory: Inventory) -> tuple[str, str | None]:
    """The second sentence without the connective that it opens with, and that connective."""
    opening = find_opening(without_furigana(second), inventory)
    if opening is None:
        return second, None
    if not fold(opening.rest).strip("。、!?"):
        raise TsunagiError(
            f"The second sentence has nothing after {opening.connective}.",
            f"後の文が「{opening.connective}」だけです。続きを入力してください。",
        )
    if second.endswith(opening.rest):
        return opening.rest, opening.connective
    # The rest keeps its own furigana.
    rests = (second[start:] for start in range(1, _LONGEST_OPENING))
    kept = (rest for rest in rests if without_furigana(rest) == opening.rest)
    return next(kept, opening.rest), opening.connective


def listed_words(value: object, inventory: Inventory | None = None) -> list[str]:
    """A list's words, or a cell's."""
    labels_in = (inventory or shipped_inventory()).labels_in
    listed = value if isinstance(value, list) else labels_in(str(value or ""))
    return [str(word) for word in listed if word]


def label_words(value: object) -> list[str]:
    """The words of a label, the best first. Annotation tools give a list, even of one."""
    if isinstance(value, dict) and "choices" in value:  # Label Studio
        value = value["choices"]
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = [word.strip(" []'\"") for word in BETWEEN_ITEMS.split(value)]
    words = []
    for word in value if isinstance(value, list) else [value]:
        if isinstance(word, list | dict):
            raise TsunagiError(
                "The label must be a word or a list of words.",
                "ラベルは語か、語のリストにしてください。",
            )
        check_storable(written := "" if word is None else str(word), _LABEL)
        words.append(fold(written).strip("、。"))
    return list(filter(None, words))


def refusals_in(row: Row) -> list[str]:
    """The keys by which an annotation tool says that its user turned the row's label down."""
    marked = (key for key in _REFUSALS if key in row)
    return [key for key in marked if str(row[key]).strip().lower() in _REFUSALS[key]]


def with_link_as_label(row: Row) -> Row:
    """A row may name its label `link`. Any other value there, such as an address, is carried."""
    if row.get("connective") or fold(str(row.get("link"))) not in links():
        return row
    others = {key: value for key, value in row.items() if key != "link"}
    return others | {"connective": row["link"]} | ONE_SENTENCE


def parse_pair(row: Row | TsunagiError) -> Pair:
    if isinstance(row, TsunagiError):
        raise row
    for name in "first", "second":
        if row.get(name) is None:
            raise TsunagiError(f'There is no "{name}".', f'"{name}" がありません。')
    check_sentences(row["first"], row["second"], each_japanese=False)
    label, *others = label_words(row.get("connective")) or [""]
    extra = {
        key: value for key, value in row.items() if key not in ("first", "second", "connective")
    }
    if others:
        extra["also_fits"] = [*others, *listed_words(extra.get("also_fits"))]
    return Pair(row["first"], row["second"], label or None, extra)


def _rows_of(
    path: Path, columns: Columns, labelled: bool
) -> Iterator[tuple[int, Row | TsunagiError]]:
    """A labelled table has a column for its connectives or, failing that, for its links."""
    try:
        yield from read_rows(path, columns, ["first", "second", *["connective"] * labelled])
    except MissingColumnError as error:
        try:
            yield from read_rows(path, columns | {"link": ()}, ["first", "second", "link"])
        except MissingColumnError:
            raise error from None


def read_pairs(
    path: Path,
    *,
    labelled: bool = False,
    allow_blank: bool = False,
    openings: Inventory | None = None,
    parse: Callable[[Row | TsunagiError], Pair] = parse_pair,
) -> Iterator[Pair]:
    """Stream a file's pairs, stopping at the first bad row with its line and cause.

    `openings` is for pairs that a model will answer: a second sentence that is one of them and
    nothing more is bad too, and so are candidates that aren't words. With `allow_blank`, a
    `labelled` file needs the column, but a row may leave it blank.
    """
    key = openings.label_key if openings else "connective"
    takes_links = not openings or openings.has_links
    for line, row in _rows_of(path, pair_columns(openings), labelled):
        if labelled and isinstance(row, dict) and refusals_in(row):
            continue
        try:
            pair = parse(with_link_as_label(row) if takes_links and isinstance(row, dict) else row)
            if labelled and not allow_blank and pair.connective is None:
                raise TsunagiError(f'There is no "{key}".', f'"{key}" がありません。')
            if openings:
                take_off_opening(pair.second, openings)
                parse_candidates(pair.extra.get("candidates"))
        except TsunagiError as error:
            raise error.at(f"{path.name}:{line}") from error
        yield pair
