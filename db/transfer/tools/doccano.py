"""doccano's JSONL, JSON and CSV. It names no annotator in a row, but writes a file for each."""

from connective.formats.tables.rows import Row
from db.transfer.tools.carried import answer_key, has_our_label, mark_if_shared, split_task
from db.transfer.tools.common import BY_SPELLING, Judgements, ToolFile, objects_in, without

HEADERS = ("id", "data", "user", "Comments")
MARKS = ("Comments",)

_SHARED = "all"  # the one file of a project whose members all edit the same labels


def recognises(row: Row, file: ToolFile) -> bool:
    if "Comments" in row or ("annotation_approver" in row and not has_our_label(row)):
        return True
    if "id" not in row or not isinstance(row.get("text", row.get("data")), str):
        return False
    key = answer_key(row, file)
    if "first" in row:  # older releases leave no mark but a list beside the label that came along
        return isinstance(row.get(key), list) and (key != "connective" or has_our_label(row))
    labels = _labels(row.get(key), file)
    return labels == [] or file.is_label(labels) or (labels is None and "data" in row)


def plain_rows(row: Row, file: ToolFile) -> Judgements:
    key = answer_key(row, file)
    task = without(row, key, "Comments", "annotations", "user")
    if "text" not in row and "data" in row:  # as some releases call it
        task["text"] = task.pop("data")
    pair, carried = split_task(task, file)
    if given := objects_in(row, "annotations"):  # the first releases had one file for everyone
        votes = [pair | {"connective": v.get("label"), "annotator": v.get("user")} for v in given]
        return [*carried, *votes]
    labels = _labels(row.get(key), file)
    vote: Row = {"annotator": row.get("user") or (file.stem if file.stem != _SHARED else "")}
    if isinstance(comments := row.get("Comments"), list):
        texts = (c.get("comment", c.get("text")) if isinstance(c, dict) else c for c in comments)
        comments = "\n".join(map(str, texts))
    vote |= {"note": comments} if comments else {}
    vote |= {BY_SPELLING: True} if isinstance(labels, list) and len(labels) > 1 else {}
    vote |= mark_if_shared(row, key, file)
    return [*carried, vote | pair | {"connective": labels}]


def _labels(value: object, file: ToolFile) -> object:
    """A table's cell joins them with #."""
    is_joined = isinstance(value, str) and not file.is_label(value)
    return [word for word in str(value).split("#") if word] if is_joined else value
