"""doccano's JSONL, JSON and CSV. It names no annotator in a row, but writes a file for each."""

from connective.formats.tables.rows import Row
from db.transfer.tools.common import ToolFile, objects_in, without

HEADERS = ("id", "data", "user", "Comments")

_MARKS = {"Comments", "annotation_approver"}
_SHARED = "all"  # the one file of a project whose members all edit the same labels


def recognises(row: Row, file: ToolFile) -> bool:
    if not _MARKS.isdisjoint(row):
        return True
    has_text = isinstance(row.get("text", row.get("data")), str)
    if "id" not in row or "first" in row or not has_text:
        return False
    labels = _labels(row.get("connective"), file)
    return labels == [] or file.is_label(labels) or (labels is None and "data" in row)


def plain_rows(row: Row, file: ToolFile) -> list[Row]:
    pair = without(row, "Comments", "annotations", "user")
    if "text" not in row and "data" in row:  # as some releases call it
        pair["text"] = pair.pop("data")
    if votes := objects_in(row, "annotations"):  # the first releases had one file for everyone
        return [pair | {"connective": v.get("label"), "annotator": v.get("user")} for v in votes]
    vote: Row = {"annotator": row.get("user") or (file.stem if file.stem != _SHARED else "")}
    if isinstance(comments := row.get("Comments"), list):
        texts = (c.get("comment", c.get("text")) if isinstance(c, dict) else c for c in comments)
        comments = "\n".join(map(str, texts))
    vote |= {"note": comments} if comments else {}
    return [vote | pair | {"connective": _labels(row.get("connective"), file)}]


def _labels(value: object, file: ToolFile) -> object:
    """A table's cell joins them with #."""
    return value.split("#") if isinstance(value, str) and not file.is_label(value) else value
