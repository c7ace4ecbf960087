"""doccano's export, whose `text` and `label` need no more than any tool's do."""

from connective.formats.tables.rows import Headers, Row


def recognises(row: Row) -> bool:
    return "Comments" in row


def plain_rows(row: Row, _headers: Headers) -> list[Row]:
    return [row]
