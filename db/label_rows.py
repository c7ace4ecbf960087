"""Read one row of a user's file as a label, or as a pair that waits for one."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from connective.errors import TsunagiError
from connective.inventory import Connective, Inventory, parse_connective
from connective.opening import find_opening
from connective.pairs import PAIR_COLUMNS, Pair, parse_pair, take_off_opening
from connective.tables import Columns, Row
from db.label import LABEL_KEYS, MINED, ORIGINS, Label, check_extra
from db.schema import timestamp

LABEL_COLUMNS: Columns = dict.fromkeys([*LABEL_KEYS, "split", "extra"], ()) | PAIR_COLUMNS
_TEXT_KEYS = ("note", "annotator", "typed", "model", "model_said")
_FLAGS = ("blind", "adjudicated")
_OUR_KEYS = {*LABEL_KEYS, "split"}


def unpack_cells(row: Row) -> Row:
    """A table's row with the JSON that export put into cells opened again."""
    row = dict(row)
    for name, kind in ("definitions", list), ("also_fits", list), ("extra", dict):
        with suppress(ValueError, RecursionError):
            if name in row and isinstance(value := json.loads(row[name]), kind):
                row[name] = value
    if isinstance(row.get("extra"), dict):
        extra = row.pop("extra")
        row |= {key: value for key, value in extra.items() if key not in row}
    return row


def definitions_in(row: Row) -> list[Connective]:
    definitions = row.get("definitions") or []
    if not isinstance(definitions, list) or not all(isinstance(d, dict) for d in definitions):
        raise TsunagiError('"definitions" must be a list of objects.')
    return [parse_connective(definition) for definition in definitions]


def parse_row(row: Row, inventory: Inventory) -> Label | Pair:
    """A row with no label is a pair for the queue, unless its writer's connective is still on."""
    pair = parse_pair(row)
    own = {name: value for name, value in pair.extra.items() if name in _OUR_KEYS}
    extra = {name: value for name, value in pair.extra.items() if name not in _OUR_KEYS}
    text = {name: str(own[name]) for name in _TEXT_KEYS if own.get(name) is not None}
    text["annotator"] = text.get("annotator", "").strip()
    origin, second, connective = own.get("origin"), pair.second, pair.connective

    # An exported row has lost its connective already. Elsewhere only a clear case is taken off.
    is_exported = own.get("labelled_at") and origin in ORIGINS and own.get("split")
    opening = None if is_exported else find_opening(second, inventory)
    if opening and (
        opening.has_comma
        or opening.connective == connective
        or inventory[opening.connective].bare == "always"
    ):
        text["typed"] = text.get("typed") or second
        second = take_off_opening(second, inventory)[0]
        if connective is None:
            connective, origin, text["annotator"] = opening.connective, MINED, ""

    # These names are ours. What another program meant by them is kept under another name.
    pair = Pair(pair.first, second, None, extra)
    if own.get("origin") not in (*ORIGINS, None):
        extra["imported_origin"] = own["origin"]
    if own.get("split") is not None and own["split"] != pair.split:
        extra["imported_split"] = own["split"]
    if connective is None:
        extra |= {"note": text["note"]} if text.get("note") else {}
        check_extra(pair)
        return pair
    details: Row = text | {name: _flag(own[name], name) for name in _FLAGS if name in own}
    return Label(
        pair,
        connective,
        also_fits=listed_words(own.get("also_fits") or []),
        labelled_at=_time(own.get("labelled_at")),
        origin=str(origin) if origin in ORIGINS else "imported",
        model_probability=_probability(own.get("model_probability")),
        **details,
    ).checked(inventory)


def _flag(value: Any, name: str) -> bool:
    written = str(value or False).strip().lower()
    if written not in ("true", "false", "1", "0"):
        raise TsunagiError(
            f'"{name}" must be true or false.', f'"{name}" は true か false にしてください。'
        )
    return written in ("true", "1")


def listed_words(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else re.split(r"[、,，;；|\s]+", str(value or ""))
    return [str(word) for word in listed if word]


def _time(value: Any) -> str:
    if not value:
        return ""
    try:
        moment = datetime.fromisoformat(str(value).strip())
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError) as error:
        raise TsunagiError(
            f'"labelled_at" is {str(value)[:40]!r}, not a time such as 2026-01-31T09:00:00Z.',
            f'"labelled_at" の {str(value)[:40]!r} は 2026-01-31T09:00:00Z の形ではありません。',
        ) from error


def _probability(value: Any) -> float | None:
    if value is None:
        return None
    with suppress(ValueError):
        if 0 <= (probability := float(str(value))) <= 1:
            return probability
    raise TsunagiError(
        '"model_probability" must be a number from 0 to 1.',
        '"model_probability" は 0 から 1 の数にしてください。',
    )
