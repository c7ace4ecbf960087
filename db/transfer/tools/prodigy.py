"""Prodigy's `db-out`."""

from connective.formats.tables.rows import Headers, Row
from db.transfer.tools.common import objects_in


def recognises(row: Row) -> bool:
    return bool(row.keys() & {"_annotator_id", "_view_id", "accept"})


def plain_rows(row: Row, _headers: Headers) -> list[Row]:
    if "_annotator_id" in row:
        row = {"annotator": row["_annotator_id"]} | row
    if not isinstance(row.get("accept"), list):
        return [row]
    shown = {str(option.get("id")): option.get("text") for option in objects_in(row, "options")}
    chosen = [shown.get(str(choice)) or choice for choice in row["accept"]]
    kept = {"imported_connective": row["connective"]} if row.get("connective") else {}
    return [{key: row[key] for key in row if key != "accept"} | kept | {"connective": chosen}]
