"""The annotation tools whose exports can be imported. A new one is a module and a name in TOOLS."""

from importlib import import_module
from typing import Protocol, cast

from connective.errors import TsunagiError
from connective.formats.tables.rows import Headers, Row
from connective.inventories.inventory import Inventory
from connective.pairs.pair import label_words
from db.transfer.tools.carried import is_exported
from db.transfer.tools.common import (
    CARRIED,
    OUR_PAIR,
    REJECTED,
    Judgements,
    ToolFile,
    from_one_text,
    without_refused_label,
)
from db.transfer.tools.unread import not_read, unread_keys

TOOLS = ("label_studio", "prodigy", "doccano", "argilla")  # the first to recognise a row reads it


class Tool(Protocol):
    HEADERS: tuple[str, ...]  # of its tables, beside our own
    MARKS: tuple[str, ...]  # keys that say a row has been through the tool, even when empty

    def recognises(self, row: Row, file: ToolFile, /) -> bool: ...

    def plain_rows(self, row: Row, file: ToolFile, /) -> Judgements:
        """One row with our own keys for each judgement in `row`, or an error for one unread."""


_MODULES = [cast(Tool, import_module(f"{__package__}.{name}")) for name in TOOLS]
TOOL_HEADERS = Headers({header: () for tool in _MODULES for header in tool.HEADERS})
TOOL_MARKS = frozenset(mark for tool in _MODULES for mark in tool.MARKS)


def tool_of(row: Row, file: ToolFile) -> Tool | None:
    return next((tool for tool in _MODULES if tool.recognises(row, file)), None)


def plain_rows(row: Row, file: ToolFile) -> Judgements:
    tool = tool_of(row, file)
    if not tool and (is_exported(row) or OUR_PAIR in row):
        return [row]  # the keys that an export carries along say nothing about its labels
    judgements = [
        _checked(each, file, bool(tool)) if isinstance(each, dict) else each
        for each in (tool.plain_rows(row, file) if tool else [row])
    ]
    # A pair that came back with its old label and no answer is one row, and has a label.
    match judgements:
        case [dict() as old, dict() as new] if CARRIED in old and not new.get("connective"):
            return [old | ({REJECTED: new[REJECTED]} if new.get(REJECTED) else {})]
    return judgements


def _checked(row: Row, file: ToolFile, is_from_a_tool: bool) -> Row | TsunagiError:
    row = without_refused_label(from_one_text(row))
    if REJECTED in row or label_words(row.get("connective")):
        return row
    return not_read(keys) if (keys := unread_keys(row, file, is_from_a_tool)) else row


def without_marks(row: Row, inventory: Inventory) -> Row:
    """An export's row. Keys that would make it pass for a tool's get other names."""
    marks = [key for key in row if key in TOOL_MARKS or key == "label" or ".responses" in key]
    if not marks or not tool_of(row, ToolFile("", TOOL_HEADERS, inventory)):
        return row
    names = {key: f"imported_{key}".replace(".", "_") for key in marks}
    return {names.get(key, key): value for key, value in row.items()}
