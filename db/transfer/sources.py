"""What a file holds for the store: labels and pairs from a table, or pairs mined from text."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from connective.errors import Message, TsunagiError
from connective.formats.documents.reading import read_documents
from connective.formats.files import format_of, past_limit
from connective.formats.tables.delimited import HEADER_WITHIN
from connective.formats.tables.rows import (
    Headers,
    MissingColumnError,
    NoHeaderError,
    Row,
    is_json,
    read_rows,
)
from connective.inventory import NO_CONNECTIVE, Connective, Inventory, shipped_inventory
from connective.mining import MiningRules, mine
from connective.pairs import Pair, label_words
from db.labels.label import Label
from db.transfer.label_rows import (
    columns_with,
    definitions_in,
    is_exported,
    parse_row,
    unpack_cells,
)
from db.transfer.tools.registry import plain_rows, tool_of

MAX_ROWS = 5_000_000
_ADVICE = Message(
    " Name others with tsunagi import --columns first=NAME,second=NAME.",
    "ほかの列名は tsunagi import --columns first=列名,second=列名 で指定できます。",
)

Rows = Iterator[tuple[int, Row | TsunagiError]]


@dataclass
class Source:
    path: Path
    inventory: Inventory  # grows by the connectives that the file's good rows define
    named: Mapping[str, str] = field(default_factory=dict)  # the file's header for a key of ours
    defined: list[Connective] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._columns = columns_with(self.named, self.inventory)
        self._headers = Headers(self._columns)
        self._required = list(dict.fromkeys(["first", "second", *self.named]))

    def __iter__(self) -> Iterator[Label | Pair | TsunagiError]:
        """A bad row comes as its error, with its line."""
        try:
            rows = self._table() or self._mined()
        except MissingColumnError as error:
            raise TsunagiError(*map(str.__add__, error.message, _ADVICE)) from error
        for count, (line, row) in enumerate(rows):
            if count == MAX_ROWS:
                raise past_limit(self.path.name, f"{MAX_ROWS:,} rows", f"{MAX_ROWS:,}行")
            try:
                judgements = self._plain(row)
            except TsunagiError as error:
                yield error.at(f"{self.path.name}:{line}")
                continue
            for judgement in judgements:
                try:
                    yield self._parse(judgement)
                except TsunagiError as error:
                    yield error.at(f"{self.path.name}:{line}")

    def _plain(self, row: Row | TsunagiError) -> list[Row]:
        if isinstance(row, TsunagiError):
            raise row
        # An export may carry a tool's keys along, and they say nothing about its labels.
        return [row] if is_exported(row) else plain_rows(row, self._headers)

    def _parse(self, row: Row) -> Label | Pair:
        own = [*self.inventory.own]  # a word that has been shipped since keeps its definition too
        definitions = [] if self.inventory.is_label_set else definitions_in(row)
        new = [c for c in definitions if all(c.word != other.word for other in own)]
        inventory = self.inventory
        if new:
            inventory = Inventory({c.word: c for c in (*inventory, *new)}.values(), own=own + new)
        parsed = parse_row(row, inventory)
        self.inventory = inventory
        self.defined += new
        return parsed

    def _table(self) -> Rows | None:
        """None for running text: a .txt with no known header, or JSONL of unlabelled "text"."""
        kind = format_of(self.path)
        if self.path.is_dir() or kind in (".md", ".markdown"):
            return None
        rows = read_rows(self.path, self._columns, self._required)
        try:
            head = list(islice(rows, HEADER_WITHIN))
        except NoHeaderError:
            if kind == ".txt" and not self.named:
                return None
            raise
        if not is_json(self.path):
            cells = chain(head, rows)
            return ((n, unpack_cells(row) if isinstance(row, dict) else row) for n, row in cells)
        objects = [row for _, row in head if isinstance(row, dict)]
        if kind != ".json" and not self.named and self._are_documents(objects):
            return None
        self._check_keys(objects)
        return chain(head, rows)

    def _are_documents(self, objects: list[Row]) -> bool:
        if not objects or "text" not in objects[0] or "first" in objects[0]:
            return False
        for row in objects:
            if tool_of(row):
                return False
            with suppress(TsunagiError):  # a corpus may have labels of its own, such as topics
                words = label_words(row.get("connective"))
                if any(word in self.inventory or word == NO_CONNECTIVE for word in words):
                    return False
        return True

    def _check_keys(self, objects: list[Row]) -> None:
        """JSON has no header. A key that all its first rows lack is one error, not one a row."""
        keys: set[str] = set()
        for row in objects:
            try:
                keys.update(*self._plain(row))
            except TsunagiError:  # the row is a tool's, and will be reported in its turn
                return
        if objects and (missing := [name for name in self._required if name not in keys]):
            raise self._headers.lacking(missing, self._required, self.path)

    def _mined(self) -> Rows:
        rules = MiningRules(context=True)
        documents = read_documents([self.path])
        if self.inventory.is_label_set:
            known = shipped_inventory()
            pairs: Iterator[Pair] = map(
                _as_written, mine(documents, known, known, replace(rules, no_connective=1))
            )
        else:
            pairs = mine(documents, self.inventory, self.inventory, rules)
        if (first := next(pairs, None)) is None:
            en, ja = self._headers.lacking(self._required, self._required, self.path).message
            raise NoHeaderError(
                f"{en} As running text, it has no sentence that opens with a connective after "
                "another in its paragraph.",
                f"{ja}文章として読んでも、段落の途中に接続詞で始まる文が見つかりません。",
            )
        return enumerate((pair.as_row() for pair in chain([first], pairs)), 1)


def _as_written(mined: Pair) -> Pair:
    """Under a label set every joint waits for a label, and keeps its connective in its text."""
    opening = "" if mined.connective == NO_CONNECTIVE else f"{mined.connective}、"
    return Pair(mined.first, opening + mined.second, None, mined.extra)
