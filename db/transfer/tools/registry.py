"""The annotation tools whose exports can be imported. A new one is a module and a name in TOOLS."""

from typing import Protocol

from connective.formats.tables.rows import Headers, Row
from db.transfer.tools import doccano, label_studio, prodigy
from db.transfer.tools.common import from_one_text, without_refused_label


class Tool(Protocol):
    def recognises(self, row: Row, /) -> bool: ...

    def plain_rows(self, row: Row, headers: Headers, /) -> list[Row]:
        """One row with our own keys for each judgement in `row`."""


TOOLS: tuple[Tool, ...] = (label_studio, prodigy, doccano)


def tool_of(row: Row) -> Tool | None:
    return next((tool for tool in TOOLS if tool.recognises(row)), None)


def plain_rows(row: Row, headers: Headers) -> list[Row]:
    rows = tool.plain_rows(row, headers) if (tool := tool_of(row)) else [row]
    return [without_refused_label(from_one_text(each)) for each in rows]
