"""Answers in a form that isn't read. Their row is reported, and never taken for unlabelled."""

import re
from collections.abc import Iterable, Iterator

from connective.errors import TsunagiError
from connective.formats.tables.json_rows import parse_json
from connective.formats.tables.rows import Row
from db.transfer.tools.common import ToolFile

_NAMES_AN_ANSWER = re.compile(
    "answer|annotation|response|result|label|choice|vote|gold|^cats$|spans|entities|relation"
    "|回答|解答|正解|答え",
    re.IGNORECASE,
)
# What is kept aside here, what was on offer, and what a model said.
_NAMES_NO_ANSWER = re.compile(
    "^(imported_|rejected_|tsunagi_|(first|second|text|note)$)|candidate|option|choices$"
    "|suggest|predict|probabilit|model|draft",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"'([^']*)'")


def keys_with_labels(row: Row, file: ToolFile) -> list[str]:
    """Those that hold one of the project's labels at any depth, and could be someone's answer."""
    keys = (key for key in row if any(word in file.inventory for word in _words_in(row[key])))
    return [key for key in keys if not _NAMES_NO_ANSWER.search(key)]


def unread_keys(row: Row, file: ToolFile, is_from_a_tool: bool) -> list[str]:
    """Of a row that gave no label. A tool's spans are answers, whatever they are labelled."""
    keys = keys_with_labels(row, file)
    if is_from_a_tool:
        filled = (key for key in row if row[key] and isinstance(row[key], list))
        keys += [key for key in filled if not _NAMES_NO_ANSWER.search(key)]
    return [key for key in dict.fromkeys(keys) if _NAMES_AN_ANSWER.search(key)]


def not_read(names: Iterable[str]) -> TsunagiError:
    listed = ", ".join(name[:40] for name in list(dict.fromkeys(names))[:5])
    return TsunagiError(
        f"An answer ({listed}) was not read. Give the label as a word or a choice, in a column "
        "named label or one that you name with --columns label=NAME.",
        f"回答（{listed}）を読み取れませんでした。ラベルは語か選択肢の形で label 列に入れるか、"
        "その列をラベルの列に指定してください。",
    )


def _words_in(value: object) -> Iterator[str]:
    """A table's cell may hold JSON, or a list as Python prints it."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        parsed = parse_json(value)
        value = _QUOTED.findall(value) if isinstance(parsed, TsunagiError) else parsed
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, dict):
        yield from value
        yield from _words_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _words_in(item)
