"""Tokens, with which a program acts as an account. Only their hashes are stored."""

import hashlib
import re
import secrets
from typing import NamedTuple

from sqlalchemy import delete, select

from connective.errors import Message, NotFoundError
from connective.japanese.text import check_storable
from db.accounts import account_row
from db.database import Database
from db.schema import TokenRow, timestamp

PREFIX = "tsunagi_"
MAX_NOTE_CHARACTERS = 200
_ID = re.compile("[0-9a-f]{12}")


class Token(NamedTuple):
    """What may be shown of one. Its `id` follows the prefix in the token itself."""

    id: str
    account: str
    note: str
    made_by: str
    made_at: str


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, account: str, note: str, made_by: str) -> tuple[Token, str]:
        """With the token itself, which can't be had again."""
        check_storable(note, Message("The note", "メモ"), MAX_NOTE_CHARACTERS)
        token = Token(secrets.token_hex(6), account, note, made_by, timestamp())
        secret = f"{PREFIX}{token.id}_{secrets.token_hex(24)}"
        with self._database.writing() as session:
            account_row(session, account)
            session.add(TokenRow(**token._asdict(), secret_hash=_hash(secret)))
        return token, secret

    def all(self) -> list[Token]:
        query = select(*(getattr(TokenRow, name) for name in Token._fields))
        with self._database.reading() as session:
            return [Token(*row) for row in session.execute(query.order_by(TokenRow.made_at))]

    def revoke(self, token_id: str) -> None:
        with self._database.writing() as session:
            if not (_ID.fullmatch(token_id) and session.get(TokenRow, token_id)):
                raise NotFoundError(
                    "There is no token with that id.", "その ID のトークンはありません。"
                )
            session.execute(delete(TokenRow).where(TokenRow.id == token_id))

    def account_of(self, secret: str) -> str | None:
        query = select(TokenRow.account).where(TokenRow.secret_hash == _hash(secret))
        with self._database.reading() as session:
            return session.scalar(query)


def _hash(secret: str) -> str:
    """A slow hash would add nothing: unlike a password, 192 random bits can't be guessed."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
