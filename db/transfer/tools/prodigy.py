"""Prodigy's `db-out`, from its choice, classification and review interfaces."""

from connective.formats.tables.rows import Row
from db.transfer.tools.common import ToolFile, as_time, label_set_aside, objects_in, without

HEADERS = ()  # it writes no table

_MARKS = {"_annotator_id", "_session_id", "_view_id", "_task_hash", "accept"}
# What was on one person's screen, which says nothing about the pair.
_OF_A_SESSION = ("_annotator_id", "_session_id", "_timestamp", "sessions", "versions", "default")
_OF_THE_INTERFACE = ("options", "accept", "config", "tokens", "html", "user_input")


def recognises(row: Row, _file: ToolFile) -> bool:
    return not _MARKS.isdisjoint(row)


def plain_rows(row: Row, file: ToolFile) -> list[Row]:
    """A review holds the votes that it settled as `versions`, and is itself the ruling."""
    votes = []
    for version in objects_in(row, "versions"):
        vote = _vote(file.headers.rename(version), file)
        sessions = version.get("sessions")
        votes += [vote | {"annotator": s} for s in sessions] if isinstance(sessions, list) else []
    return [*votes, _vote(row, file) | ({"adjudicated": True} if votes else {})]


def _vote(row: Row, file: ToolFile) -> Row:
    details = {
        "annotator": row.get("_annotator_id") or row.get("_session_id"),
        "labelled_at": as_time(row.get("_timestamp")),
        "note": row.get("user_input"),
    }
    vote = details | without(row, *_OF_A_SESSION, *_OF_THE_INTERFACE)
    if not isinstance(row.get("accept"), list):
        return vote
    shown = {str(option.get("id")): option.get("text") for option in objects_in(row, "options")}
    # An option's id may be a number, and its text may be the label with a gloss.
    chosen = [
        choice if file.is_label(choice) and not file.is_label(text) else text or choice
        for choice in row["accept"]
        for text in [shown.get(str(choice))]
    ]
    return label_set_aside(vote) | {"connective": chosen}
