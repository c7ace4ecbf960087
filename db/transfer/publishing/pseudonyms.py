"""An export's rows without what says who the annotators are, or what they wrote to each other."""

from pathlib import PureWindowsPath

from sqlalchemy import select, union

from connective.formats.tables.rows import Row
from db.database import Database
from db.labels.label import LABEL_KEYS
from db.schema import LabelEventRow, searchable

# Any other key came along from someone's file, and may hold anything.
_PUBLISHED = {
    *("first", "second", "label", "split", "source", "document", "disputed", "tied_with"),
    *("before", "after", "imported_second", "candidates"),
    *LABEL_KEYS,
}


class Pseudonyms:
    """Numbers in order of appearance. Unlike a hash, one can't be checked against a guess."""

    def __init__(self, database: Database) -> None:
        people = union(select(LabelEventRow.annotator), select(LabelEventRow.actor))
        with database.reading() as session:
            logins = {searchable(name).partition("@")[0] for name in session.scalars(people)}
        self._logins = [login for login in logins if login and not login.isdecimal()]
        self._given: dict[str, dict[str, str]] = {}

    def published(self, row: Row) -> Row:
        row = {key: value for key, value in row.items() if key in _PUBLISHED}
        if "note" in row:
            row["note"] = ""
        if row.get("annotator"):
            row["annotator"] = self._pseudonym("annotator", str(row["annotator"]))
        if row.get("model"):  # a folder's path, on either system, may pass through someone's home
            row["model"] = PureWindowsPath(str(row["model"])).name
        for key in "source", "document", "model":  # which are often the names of files
            if row.get(key) and self.names_someone(written := str(row[key])):
                row[key] = self._pseudonym(key, written)
        if "tied_with" in row:
            listed = row["tied_with"] if isinstance(row["tied_with"], list) else []
            row["tied_with"] = [self.published(vote) for vote in listed if isinstance(vote, dict)]
        return row

    def names_someone(self, text: str) -> bool:
        folded = searchable(text)
        return any(login in folded for login in self._logins)

    def _pseudonym(self, kind: str, name: str) -> str:
        given = self._given.setdefault(kind, {})
        return given.setdefault(name, f"{kind}-{len(given) + 1}")
