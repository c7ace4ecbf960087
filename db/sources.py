"""What a file holds for the store: labels and pairs from a table, or pairs mined from text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from connective.documents import read_documents
from connective.errors import TsunagiError
from connective.files import format_of
from connective.inventory import Connective, Inventory
from connective.mining import MiningRules, mine
from connective.pairs import Pair
from connective.tables import NoHeaderError, Row, is_json, read_rows
from db.label import Label
from db.label_rows import LABEL_COLUMNS, definitions_in, parse_row, unpack_cells

MAX_FILE_BYTES = 2 << 30
MAX_ROWS = 5_000_000
_REQUIRED = ["first", "second"]


@dataclass
class Source:
    path: Path
    inventory: Inventory  # grows by the connectives that the file's good rows define
    defined: list[Connective] = field(default_factory=list)

    def __iter__(self) -> Iterator[Label | Pair | TsunagiError]:
        """A bad row comes as its error, with its line."""
        name = self.path.name
        if self.path.is_file() and self.path.stat().st_size > MAX_FILE_BYTES:
            raise TsunagiError(
                f"{name} is past the limit of 2 GiB. Split it.",
                f"{name} は上限の 2 GiB を超えています。分割してください。",
            )
        is_text = self._is_text()
        in_cells = not is_text and not is_json(self.path)
        rows = self._mined() if is_text else read_rows(self.path, LABEL_COLUMNS, _REQUIRED)
        for count, (line, row) in enumerate(rows):
            if count == MAX_ROWS:
                raise TsunagiError(
                    f"{name} is past the limit of {MAX_ROWS:,} rows. Split it.",
                    f"{name} は上限の{MAX_ROWS:,}行を超えています。分割してください。",
                )
            try:
                if isinstance(row, TsunagiError):
                    raise row
                yield self._parse(unpack_cells(row) if in_cells else row)
            except TsunagiError as error:
                yield error.at(f"{name}:{line}")

    def _parse(self, row: Row) -> Label | Pair:
        new = [c for c in definitions_in(row) if c.word not in self.inventory]
        inventory = Inventory([*self.inventory, *new]) if new else self.inventory
        parsed = parse_row(row, inventory)
        self.inventory = inventory
        self.defined += new
        return parsed

    def _is_text(self) -> bool:
        """A .txt is a table if it has a known header, and JSONL is text if it opens with "text"."""
        kind = format_of(self.path)
        if self.path.is_dir() or kind in (".md", ".markdown"):
            return True
        if kind in (".txt", ".jsonl", ".ndjson"):
            try:
                _, row = next(read_rows(self.path, LABEL_COLUMNS, _REQUIRED), (0, {}))
            except NoHeaderError:
                return True
            return isinstance(row, dict) and "text" in row and "first" not in row
        return False

    def _mined(self) -> Iterator[tuple[int, Row | TsunagiError]]:
        rules, count = MiningRules(context=True), 0
        pairs = mine(read_documents([self.path]), self.inventory, self.inventory, rules)
        for count, pair in enumerate(pairs, 1):
            yield count, pair.as_row()
        if not count:
            raise TsunagiError(
                f"{self.path.name} has no columns named first and second, and as running text it "
                "has no sentence that opens with a connective after another in its paragraph.",
                f"{self.path.name} に列 first、second がありません。文章として読んでも、"
                "段落の途中に接続詞で始まる文が見つかりません。",
            )
