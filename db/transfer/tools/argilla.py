"""Argilla's records, nested or flattened. Each submitted response is a vote."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from connective.formats.tables.rows import Row
from db.transfer.tools.carried import split_task
from db.transfer.tools.common import Judgements, ToolFile, objects_in, the_label
from db.transfer.tools.unread import not_read

HEADERS = ()
MARKS = ()  # its keys are named after the questions

_FLAT = ".responses"
_OF_A_RECORD = ("fields", "metadata", "responses", "suggestions", "vectors", "_server_id")


def recognises(row: Row, _file: ToolFile) -> bool:
    is_nested = isinstance(row.get("fields"), dict) and "responses" in row
    return is_nested or _FLAT in "".join(row)


def plain_rows(row: Row, file: ToolFile) -> Judgements:
    task = {k: v for k, v in row.items() if k not in _OF_A_RECORD and _FLAT not in k}
    for part in row.get("metadata"), row.get("fields"):
        task |= file.headers.rename(part) if isinstance(part, dict) else {}
    pair, carried = split_task(task, file)
    answers: dict[str, Row] = defaultdict(dict)  # each person's, by question
    for question, value, user, status in _responses(row):
        if value is not None and status in (None, "submitted"):
            answers[str(user or "")][question] = value
    votes: Judgements = []
    for user, given in answers.items():
        details = {key: given.pop(key) for key in ("also_fits", "note") if key in given}
        if label := the_label(given, file):
            votes.append(pair | details | {"connective": given[label], "annotator": user})
        else:
            votes.append(not_read([*given, *details]))
    return [*carried, *(votes or [pair])]


def _responses(row: Row) -> Iterator[tuple[str, object, object, object]]:
    """Each one's question, value, user and status."""
    if not isinstance(nested := row.get("responses") or {}, dict):
        raise not_read(["responses"])
    for question in nested:
        for each in objects_in(nested, question):
            yield question, each.get("value"), each.get("user_id"), each.get("status")
    for key in (key for key in row if key.endswith(_FLAT)):
        columns = [row.get(key + part) or [] for part in ("", ".users", ".status")]
        if not all(isinstance(column, list) for column in columns):
            raise not_read([key])
        for value, user, status in zip_longest(*columns):
            yield key.removesuffix(_FLAT), value, user, status
