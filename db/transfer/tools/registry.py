"""The annotation tools whose exports can be imported. A new one is a module and a name in TOOLS."""

from importlib import import_module
from typing import Protocol, cast

from connective.formats.tables.rows import Headers, Row
from db.transfer.tools.common import ToolFile, from_one_text, without_refused_label

TOOLS = ("label_studio", "prodigy", "doccano")  # the first that recognises a row reads it


class Tool(Protocol):
    HEADERS: tuple[str, ...]  # of its tables, beside our own

    def recognises(self, row: Row, file: ToolFile, /) -> bool: ...

    def plain_rows(self, row: Row, file: ToolFile, /) -> list[Row]:
        """One row with our own keys for each judgement in `row`."""


_MODULES = [cast(Tool, import_module(f"{__package__}.{name}")) for name in TOOLS]
TOOL_HEADERS = Headers({header: () for tool in _MODULES for header in tool.HEADERS})


def tool_of(row: Row, file: ToolFile) -> Tool | None:
    return next((tool for tool in _MODULES if tool.recognises(row, file)), None)


def plain_rows(row: Row, file: ToolFile) -> list[Row]:
    rows = tool.plain_rows(row, file) if (tool := tool_of(row, file)) else [row]
    return [without_refused_label(from_one_text(each)) for each in rows]
