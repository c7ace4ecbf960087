"""Prodigy's `db-out`, from its choice, classification and review interfaces."""

from connective.formats.tables.rows import Row
from connective.pairs.pair import refusals_in
from db.transfer.tools.carried import answer_key, has_our_label, is_exported, split_task
from db.transfer.tools.common import OUR_PAIR, Judgements, ToolFile, as_time, objects_in, without
from db.transfer.tools.unread import not_read

HEADERS = ()  # it writes no table
MARKS = ("_annotator_id", "_session_id", "accept")

_OF_A_TASK = ("_view_id", "_task_hash")  # which an export of ours may carry along
# What was on one person's screen, which says nothing about the pair.
_OF_A_SESSION = ("_annotator_id", "_session_id", "_timestamp", "sessions", "versions", "default")
_OF_THE_INTERFACE = ("options", "accept", "config", "tokens", "html", "user_input")
_MAY_SHOW_A_LABEL = (None, "classification", "blocks", "html", "review")


def recognises(row: Row, _file: ToolFile) -> bool:
    marks = MARKS if is_exported(row) or OUR_PAIR in row else (*MARKS, *_OF_A_TASK)
    return any(mark in row for mark in marks)


def plain_rows(row: Row, file: ToolFile) -> Judgements:
    """A review holds the votes that it settled as `versions`, and is itself the ruling."""
    votes = []
    for version in objects_in(row, "versions"):
        _, vote = _vote(file.headers.rename(version), file)
        sessions = version.get("sessions")
        votes += [vote | {"annotator": s} for s in sessions] if isinstance(sessions, list) else []
    carried, vote = _vote(row, file)
    if not vote["connective"] and not refusals_in(row) and (unread := _unread(row, file)):
        return [*carried, *votes, not_read(unread)]
    return [*carried, *votes, vote | ({"adjudicated": True} if votes else {})]


def _vote(row: Row, file: ToolFile) -> tuple[list[Row], Row]:
    """The label that the task brought from here, if any, and the answer."""
    task = without(row, *_OF_A_SESSION, *_OF_THE_INTERFACE)
    answer: object = None
    if row.get("accept") is not None:
        answer = _chosen(row, file)
    elif key := _key_shown(row, file):
        answer = task.pop(key, None)
    pair, carried = split_task(task, file)
    details = {
        "annotator": row.get("_annotator_id") or row.get("_session_id"),
        "labelled_at": as_time(row.get("_timestamp")),
        "note": row.get("user_input"),
    }
    return carried, pair | {k: v for k, v in details.items() if v} | {"connective": answer}


def _chosen(row: Row, file: ToolFile) -> list[object]:
    """An option's id may be a number, and its text may be the label with a gloss."""
    shown = {str(option.get("id")): option.get("text") for option in objects_in(row, "options")}
    return [
        choice if file.is_label(choice) and not file.is_label(text) else text or choice
        for choice in (row["accept"] if isinstance(row["accept"], list) else [row["accept"]])
        for text in [shown.get(str(choice))]
    ]


def _key_shown(row: Row, file: ToolFile) -> str | None:
    """Of the label that was there to accept. Prodigy shows `label`, and never our `connective`."""
    key = answer_key(row, file)
    if "connective" in file.named:
        return key
    is_ours = key == file.inventory.label_key and has_our_label(row)
    return key if row.get("_view_id") in _MAY_SHOW_A_LABEL and not is_ours else None


def _unread(row: Row, file: ToolFile) -> list[str]:
    if "accept" in row:  # nothing was ticked
        return ["user_input"] * file.is_label(row.get("user_input"))
    if row.get("user_input"):
        return ["user_input"]
    return [str(row.get("_view_id") or "answer")] * (row.get("answer") == "accept")
