"""`/labels`: save, list and delete."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row
from connective.pairs.pair import with_link_as_label
from ui.http.api.common import Bench, InProject, Number, OpenRow, Project
from workbench.labels import records

MAX_PAGE_SIZE = 500

router = APIRouter(tags=["labels"])


class NewLabel(OpenRow):
    """Any other key, such as `document`, is stored with the pair."""

    first: str
    second: str
    connective: str | None = None
    label: str | None = Field(None, description="In a project with labels of its own.")
    link: Any = Field(None, description="In place of `connective`: a link, for one sentence.")
    also_fits: list[str] = Field(default_factory=list)
    note: str = ""
    annotator: str = Field("", description="Only an admin can give another's name.")


class StoredLabel(BaseModel):
    """A row of an export, with `connective` or `label`. A visitor's has `waiting`, and no ids."""

    model_config = ConfigDict(extra="allow")

    first: str
    second: str
    also_fits: list[str]
    note: str
    annotator: str
    origin: str
    labelled_at: str
    pair_id: int | None = None
    label_id: int | None = None


class Search(InProject):
    text: str = Field("", description="Words in the sentences, notes and names.")
    label: str = Field("", description="A connective, or one of the project's labels.")
    origin: Literal["typed", "queue", "imported", "mined"] | None = None
    page: int = Field(1, ge=1)
    page_size: int = Field(100, ge=1, le=MAX_PAGE_SIZE, description="Pairs on a page.")


class LabelPage(BaseModel):
    labels: list[StoredLabel]
    pairs: int = Field(description="How many match, on all pages.")
    page: int
    pages: int


_EXAMPLE = {"first": "私は犬が好き。", "second": "猫は嫌い。", "connective": "でも"}


@router.post(
    "/labels",
    status_code=201,
    response_model=StoredLabel,
    response_model_exclude_unset=True,
    responses={202: {"description": "A visitor's correction, which waits for an admin."}},
)
async def save_label(
    request: Request,
    response: Response,
    bench: Bench,
    _: Project,
    new: Annotated[NewLabel, Body(examples=[_EXAMPLE])],
) -> Row:
    """Give a pair your label, in place of any that you gave it before."""
    key = bench.inventory.label_key
    given = {"connective": getattr(new, key) or new.label, **(new.model_extra or {})}
    given |= new.model_dump(include={"link"}, exclude_unset=True)
    carried = dict(with_link_as_label(given) if bench.inventory.has_links else given)
    if (word := carried.pop("connective")) is None:
        raise TsunagiError(f'There is no "{key}".', f'"{key}" がありません。')
    details = new.also_fits, new.note, new.annotator, carried
    row = await request.app.state.saves.run(
        records.save_record, bench, new.first, new.second, word, *details
    )
    response.status_code = 202 if bench.user.is_visitor else 201
    return row


@router.get("/labels", response_model=LabelPage)
def list_labels(bench: Bench, search: Annotated[Search, Query()]) -> Row:
    """The newest pair first. An annotator gets their own labels, and an admin everyone's."""
    wanted = search.text, search.label, search.origin or ""
    return records.list_records(bench, search.page, search.page_size, *wanted)._asdict()


@router.delete("/labels/{pair_id}/{label_id}", status_code=204)
def delete_label(bench: Bench, _: Project, pair_id: Number, label_id: Number) -> None:
    """Your own or, for an admin, anyone's. The pair and its history stay."""
    records.delete_record(bench, pair_id, label_id)
