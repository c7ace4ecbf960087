"""What a file holds for the store: labels and pairs from tables, or pairs mined from text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from connective.errors import Message, TsunagiError, joined
from connective.formats.documents.reading import MARKUP_SUFFIXES
from connective.formats.files import format_of, past_limit
from connective.formats.tables.delimited import HEADER_WITHIN
from connective.formats.tables.rows import (
    Headers,
    MissingColumnError,
    NoHeaderError,
    Row,
    is_json,
    likely_headers,
    read_rows,
)
from connective.inventories.inventory import Connective, Inventory
from connective.pairs.pair import Pair
from db.labels.label import Label
from db.transfer.label_rows import (
    columns_with,
    definitions_in,
    parse_row,
    unpack_cells,
)
from db.transfer.running_text import pairs_in_text
from db.transfer.source_files import tables_in, unpacked_tables
from db.transfer.tools.common import BY_SPELLING, Judgements, ToolFile, sentences_in
from db.transfer.tools.label_studio import choices_in
from db.transfer.tools.registry import TOOL_HEADERS, TOOL_MARKS, plain_rows, tool_of
from db.transfer.tools.unread import keys_with_labels

MAX_ROWS = 5_000_000
_ADVICE = Message(
    "Name others with tsunagi import --columns first=NAME,second=NAME.",
    "ほかの列名は tsunagi import --columns first=列名,second=列名 で指定できます。",
)

Rows = Iterator[tuple[int, Row | TsunagiError]]


class UnknownColumnsError(TsunagiError):
    """The user can put it right by saying which header is which."""

    def __init__(self, cause: Message) -> None:
        super().__init__(*joined(cause, _ADVICE))
        self.cause = cause


@dataclass
class Source:
    path: Path
    inventory: Inventory  # grows by the connectives that the file's good rows define
    named: Mapping[str, str] = field(default_factory=dict)  # the file's header for a key of ours
    scratch: Path | None = None  # where a zip is unpacked
    defined: list[Connective] = field(default_factory=list)
    is_text: bool = False  # known once the reading has begun
    by_spelling: int = 0  # rows so far whose tool had sorted their several labels
    # Keys of unlabelled rows that hold labels, under a name that doesn't say they are answers.
    passed_over: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._columns = columns_with(self.named, self.inventory)
        self._headers = Headers(self._columns)
        self._sentences = ["text"] if "text" in self.named else ["first", "second"]
        self._required = list(dict.fromkeys([*self._sentences, *self.named]))

    def __iter__(self) -> Iterator[Label | Pair | TsunagiError]:
        """A bad row comes as its error, with its line."""
        try:
            for count, (file, name, line, row) in enumerate(self.rows()):
                if count == MAX_ROWS:
                    raise past_limit(self.path.name, f"{MAX_ROWS:,} rows", f"{MAX_ROWS:,}行")
                for item in self._items(row, file):
                    yield item.at(f"{name}:{line}") if isinstance(item, TsunagiError) else item
        except MissingColumnError as error:
            raise UnknownColumnsError(error.message) from error

    def headers(self) -> list[str]:
        """What the file calls its columns, for the user to choose among."""
        with self._files() as files:
            return likely_headers(files[0])

    def controls(self, rows: int) -> list[str]:
        """The Choices controls with an answer in the first rows of Label Studio's JSON."""
        with self._files() as files:
            read = chain.from_iterable(read_rows(file, {}, []) for file in files if is_json(file))
            tasks = (row for _, row in islice(read, rows) if isinstance(row, dict))
            return list(dict.fromkeys(name for task in tasks for name in choices_in(task)))

    @contextmanager
    def _files(self) -> Iterator[list[Path]]:
        if self.path.suffix.lower() == ".zip" and self.path.is_file():
            with unpacked_tables(self.path, self.scratch) as files:
                yield files
        else:
            tables = tables_in(self.path) if self.path.is_dir() else []
            # JSONL may be a corpus, which is mined. Nothing else in such a folder could be.
            is_corpus = tables and is_json(tables[0]) and not self._is_from_a_tool(tables[0])
            yield [self.path] if is_corpus or not tables else tables

    def rows(self) -> Iterator[tuple[ToolFile, str, int, Row | TsunagiError]]:
        """As they are in the file, each after its file's name and its line."""
        with self._files() as files:
            for path in files:
                file, name = self._tool_file(path), path.name
                for line, row in self._table(path) or self._mined(path):
                    yield file, name, line, row

    def _tool_file(self, path: Path) -> ToolFile:
        stem = path.name[: path.name.lower().rfind(format_of(path))]
        return ToolFile(stem, self._headers, self.inventory, self.named)

    def _items(
        self, row: Row | TsunagiError, file: ToolFile
    ) -> Iterator[Label | Pair | TsunagiError]:
        try:
            judgements = _plain(row, file)
        except TsunagiError as error:
            yield error
            return
        for judgement in judgements:
            try:
                yield self._parse(judgement, file) if isinstance(judgement, dict) else judgement
            except TsunagiError as error:
                yield error

    def _parse(self, row: Row, file: ToolFile) -> Label | Pair:
        own = self.inventory.own  # a word that has been shipped since keeps its definition too
        definitions = definitions_in(row) if self.inventory.is_in_text else []
        new = [c for c in definitions if all(c.word != other.word for other in own)]
        inventory = self.inventory.with_own(new) if new else self.inventory
        parsed = parse_row(row, inventory)
        self.inventory = inventory
        self.defined += new
        self.by_spelling += BY_SPELLING in row
        if isinstance(parsed, Pair) and not self.is_text:
            self.passed_over.update(keys_with_labels(parsed.extra, file))
            # A label set takes that column for the word in the text, and not for the answer.
            written = parsed.extra.get("imported_connective")
            if inventory.label_key != "connective" and file.is_label(written):
                self.passed_over["connective"] += 1
        return parsed

    def _is_from_a_tool(self, path: Path) -> bool:
        with suppress(TsunagiError):
            head, file = islice(self._table(path) or (), HEADER_WITHIN), self._tool_file(path)
            return any(isinstance(row, dict) and tool_of(row, file) for _, row in head)
        return False

    def _table(self, path: Path) -> Rows | None:
        """None for running text: markup, a .txt with no known header, or a corpus in JSONL."""
        kind = format_of(path)
        if path.is_dir() or kind in MARKUP_SUFFIXES:
            return None
        if is_json(path):
            rows = read_rows(path, self._columns, self._required)
            head, file = list(islice(rows, HEADER_WITHIN)), self._tool_file(path)
            objects = [row for _, row in head if isinstance(row, dict)]
            if kind != ".json" and not self.named and _are_documents(objects, file):
                return None
            self._check_keys(objects, file, path)
            return chain(head, rows)
        try:
            cells = self._cells(path, self._required)
        except MissingColumnError as error:
            if kind == ".txt" and not self.named and isinstance(error, NoHeaderError):
                return None
            if not (found := self._cells_with_one_text(path)):
                raise
            cells = found
        # A spreadsheet's user may have retyped a tool's headers. Any other file's stay as written.
        head, file = list(islice(cells, HEADER_WITHIN)), self._tool_file(path)
        respelt = (_tools_cells(row) for _, row in head if isinstance(row, dict))
        tidied = _tools_cells if any(tool_of(row, file) for row in respelt) else _filled
        return (
            (line, unpack_cells(tidied(row)) if isinstance(row, dict) else row)
            for line, row in chain(head, cells)
        )

    def _cells(self, path: Path, required: list[str]) -> Rows:
        """The header is looked for at once."""
        rows = read_rows(path, self._columns, required, keep_empty=True)
        return chain(list(islice(rows, 1)), rows)

    def _cells_with_one_text(self, path: Path) -> Rows | None:
        if self.named.keys().isdisjoint(self._sentences):
            for headers in ["text"], ["id", "data"]:
                with suppress(MissingColumnError):
                    return self._cells(path, [*headers, *self.named])
        return None

    def _check_keys(self, objects: list[Row], file: ToolFile, path: Path) -> None:
        """JSON has no header. A key that all its first rows lack is one error, not one a row."""
        keys: set[str] = set()
        for row in objects:
            try:
                judgements = _plain(row, file)
            except TsunagiError:  # the row is a tool's, and will be reported in its turn
                return
            for judgement in judgements:
                if isinstance(judgement, dict):
                    keys.update(judgement)
                elif tool_of(row, file):
                    return
                else:
                    keys.update(row, self._sentences if "text" in row else ())
        # A tool's first tasks may be waiting for their answers.
        is_tools = any(tool_of(row, file) for row in objects)
        required = self._sentences if is_tools else self._required
        if objects and (missing := [name for name in required if name not in keys]):
            raise self._headers.lacking(missing, required, path)

    def _mined(self, path: Path) -> Rows:
        self.is_text, pairs = True, pairs_in_text(path, self.inventory)
        if (first := next(pairs, None)) is not None:
            return enumerate((pair.as_row() for pair in chain([first], pairs)), 1)
        en, ja = "no sentence that opens with a connective after", "接続詞で始まる文"
        if not self.inventory.is_in_text:
            en, ja = "no Japanese sentence after", "続く日本語の文"
        en, ja = f"has {en} another in its paragraph.", f"段落の途中に{ja}が見つかりません。"
        if format_of(path) != ".txt" and not is_json(path):
            raise TsunagiError(f"{path.name} {en}", f"{path.name} には、{ja}")
        self.is_text = False
        as_table = self._headers.lacking(self._required, self._required, path).message
        as_text = f"As running text, it {en}", f"文章として読んでも、{ja}"
        raise NoHeaderError(*joined(as_table, as_text))


def _plain(row: Row | TsunagiError, file: ToolFile) -> Judgements:
    if isinstance(row, TsunagiError):
        raise row
    return plain_rows(row, file)


def _filled(cells: Row) -> Row:
    return {name: cell for name, cell in cells.items() if cell}


def _tools_cells(cells: Row) -> Row:
    """An empty cell counts where it tells the tool, or that its user gave no label."""
    named = TOOL_HEADERS.rename(cells).items()
    return {k: cell for k, cell in named if cell or k in TOOL_MARKS or k.lower() == "label"}


def _are_documents(objects: list[Row], file: ToolFile) -> bool:
    if not objects or "text" not in objects[0] or "first" in objects[0]:
        return False
    if any(tool_of(row, file) or file.is_label(row.get("connective")) for row in objects):
        return False
    # A corpus may have labels of its own, such as topics.
    texts = (None if row.get("connective") else row.get("text") for row in objects)
    return not all(isinstance(text, str) and len(sentences_in(text)) == 2 for text in texts)
