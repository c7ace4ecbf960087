"""Label Studio's JSON export."""

from connective.errors import TsunagiError
from connective.formats.tables.rows import Headers, Row
from connective.pairs import refusals_in
from db.transfer.tools.common import objects_in


def recognises(row: Row) -> bool:
    return isinstance(row.get("data"), dict) and "first" not in row


def plain_rows(task: Row, headers: Headers) -> list[Row]:
    """Only annotations are labels: not a model's predictions, nor what annotators were shown."""
    pair = {key: task[key] for key in ("id",) if key in task} | headers.rename(task["data"])
    if "connective" in pair:
        pair["imported_connective"] = pair.pop("connective")
    rows = []
    for annotation in objects_in(task, "annotations"):
        results = [r for r in objects_in(annotation, "result") if r.get("type") == "choices"]
        if len(results) > 1:
            results = [
                r for r in results if headers.name_of(str(r.get("from_name"))) == "connective"
            ]
            if len(results) != 1:
                raise TsunagiError(
                    'The annotation has several sets of choices. Name one of them "label".',
                    '選択肢の組が複数あります。そのうち一つの名前を "label" にしてください。',
                )
        if results and not refusals_in(annotation):
            who = annotation.get("completed_by")
            who = who.get("email") or who.get("id") if isinstance(who, dict) else who
            vote = {"annotator": who, "labelled_at": annotation.get("updated_at")}
            rows.append(pair | vote | {"connective": results[0].get("value")})
    return rows or [pair]
