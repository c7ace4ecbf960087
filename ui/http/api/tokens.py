"""`/tokens`: an admin makes, lists and revokes them."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from ui.http.api.common import Bench, Project
from workbench import accounts

router = APIRouter(tags=["tokens"])


class TokenWanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    account: str = Field(description="Whose rights it has, and whose name its labels get.")
    note: str = Field("", description="What it is for.")


class Token(BaseModel):
    id: str
    account: str
    note: str
    made_by: str
    made_at: str


class NewToken(Token):
    token: str = Field(description="It is shown this once.")


@router.post("/tokens", status_code=201)
def add_token(bench: Bench, _: Project, wanted: TokenWanted) -> NewToken:
    token, secret = accounts.add_token(bench, wanted.account, wanted.note)
    return NewToken(**token._asdict(), token=secret)


@router.get("/tokens")
def list_tokens(bench: Bench, _: Project) -> list[Token]:
    return [Token(**token._asdict()) for token in accounts.list_tokens(bench)]


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(bench: Bench, _: Project, token_id: str) -> None:
    """It stops working at once."""
    accounts.revoke_token(bench, token_id)
