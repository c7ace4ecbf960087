"""The cells of a row that say who gave its label, when and how."""

import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row
from db.schema import timestamp

# 2026/1/5 9:00, which is how Excel in Japanese saves a time in CSV.
_EXCEL_TIME = re.compile(r"(\d{4})/(\d\d?)/(\d\d?)(?: (\d\d?):(\d\d)(?::(\d\d))?)?")
_FLAG = "true or false", "true か false"
_EXPECTED = {
    "blind": _FLAG,
    "adjudicated": _FLAG,
    "model_probability": ("a number from 0 to 1", "0 から 1 の数"),
    "labelled_at": ("a time such as 2026-01-31T09:00:00Z", "2026-01-31T09:00:00Z の形"),
}


def _stripped(value: object) -> str:
    return str(value).strip()


def _in_utc(written: str) -> str:
    """pydantic's own datetime would take a spreadsheet's day number for seconds since 1970."""
    if excel := _EXCEL_TIME.fullmatch(written):
        written = "{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}".format(*excel.groups("0"))
    moment = datetime.fromisoformat(written)
    try:
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except OverflowError as error:
        raise ValueError(written) from error


_Text = Annotated[str, BeforeValidator(str)]
_Stripped = BeforeValidator(_stripped)


class LabelDetails(BaseModel):
    note: _Text = ""
    annotator: Annotated[str, _Stripped] = ""
    typed: _Text = ""
    model: _Text = ""
    model_said: _Text = ""
    labelled_at: Annotated[str, _Stripped, AfterValidator(_in_utc)] = ""
    model_probability: Annotated[float, Field(ge=0, le=1), _Stripped] | None = None
    blind: Annotated[bool, _Stripped] = False
    adjudicated: Annotated[bool, _Stripped] = False

    @classmethod
    def parse(cls, row: Row) -> "LabelDetails":
        try:
            return cls.model_validate({key: v for key, v in row.items() if v not in (None, "")})
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
            written, (en, ja) = str(row[key])[:40], _EXPECTED.get(key, ("text", "文字列"))
            raise TsunagiError(
                f'"{key}" must be {en}, not {written!r}.',
                f'"{key}" の {written!r} は、{ja}にしてください。',
            ) from error
