"""`/check`: a text in, and its findings out."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from pydantic import BaseModel, ConfigDict, Field

from connective.formats.documents.registry import FORMATS
from ui.http.api.common import Bench, Project
from workbench.texts.checking import check_text

router = APIRouter(tags=["check"])


class Text(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    name: str = Field("", description="A file name, whose suffix tells the format.")
    format: str | None = Field(None, description=", ".join(f for f in FORMATS if f != "word"))
    settings: dict[str, Any] | None = Field(None, description="Those of tsunagi.toml.")


class Finding(BaseModel):
    model_config = ConfigDict(extra="allow")

    line: int
    column: int
    kind: str
    level: str
    message: str
    suggestions: list[str]


class Report(BaseModel):
    model_config = ConfigDict(extra="allow")

    findings: list[Finding]
    not_checked: list[str] = Field(description="What was passed over, and why.")
    sentences: int
    joints: int
    model: str | None


_EXAMPLE = {"text": "朝から雨が降っていた。例えば、試合は中止になった。"}


@router.post("/check", response_model=Report)
async def check(
    request: Request, bench: Bench, _: Project, sent: Annotated[Text, Body(examples=[_EXAMPLE])]
) -> dict[str, Any]:
    """The connectives of a text that are doubtful or missing. Nothing is stored."""
    return await request.app.state.checks.run(
        check_text, bench, sent.text, sent.name, sent.format, sent.settings
    )
