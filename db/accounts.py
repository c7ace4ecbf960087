"""The accounts and their passwords. What each may do is in workbench/rights.py."""

import re
from contextlib import suppress
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from connective.errors import Message, NotFoundError, TsunagiError
from connective.japanese.text import check_storable
from db.database import Database
from db.schema import UserRow

MIN_PASSWORD_CHARACTERS = 8
_NAME = re.compile(r"[\w.@-]{1,64}")


class Account(NamedTuple):
    name: str
    is_admin: bool


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database, self._hasher = database, PasswordHasher()

    def all(self) -> list[Account]:
        with self._database.reading() as session:
            rows = session.scalars(select(UserRow).order_by(UserRow.name))
            return [Account(row.name, row.is_admin) for row in rows]

    def get(self, name: str) -> Account | None:
        with self._database.reading() as session:
            row = session.get(UserRow, name) if _NAME.fullmatch(name) else None
            return Account(row.name, row.is_admin) if row else None

    def check_new(self, name: str, is_admin: bool) -> None:
        users = self.all()
        if not _NAME.fullmatch(name):
            raise TsunagiError(
                "A name has up to 64 letters, digits and . @ _ -, with no space.",
                "名前は64文字以内の文字、数字、. @ _ - で、空白は使えません。",
            )
        if any(user.name == name for user in users):
            raise TsunagiError(
                f"{name} has an account already.", f"{name} のアカウントはすでにあります。"
            )
        if not users and not is_admin:
            raise TsunagiError(
                "The first account must be an admin's: add --admin.",
                "最初のアカウントは管理者にしてください。",
            )

    def add(self, name: str, password: str, is_admin: bool = False) -> None:
        self.check_new(name, is_admin)
        row = UserRow(name=name, password_hash=self._hash(password), is_admin=is_admin)
        with self._database.writing() as session:
            session.add(row)

    def set_password(self, name: str, password: str) -> None:
        hashed = self._hash(password)
        with self._database.writing() as session:
            account_row(session, name).password_hash = hashed

    def remove(self, name: str, *, may_be_last: bool = True) -> None:
        """Their labels stay. Without the last account, nobody can log in to a running server."""
        with self._database.writing() as session:
            row = account_row(session, name)
            others = session.scalars(select(UserRow.is_admin).where(UserRow.name != name)).all()
            if (others or not may_be_last) and not any(others):
                raise TsunagiError(
                    f"{name} is the only admin. Add another first.",
                    f"{name} は唯一の管理者です。先に別の管理者を追加してください。",
                )
            session.delete(row)

    def hash_of(self, name: str) -> str | None:
        with self._database.reading() as session:
            row = session.get(UserRow, name) if _NAME.fullmatch(name) else None
            return row.password_hash if row else None

    def verify(self, name: str, password: str) -> str | None:
        """The stored hash, if the password is right."""
        given = password.encode(errors="surrogatepass")
        if (stored := self.hash_of(name)) is None:
            self._hasher.hash(given)  # as slow as a wrong password, so that names stay secret
            return None
        with suppress(VerificationError):
            self._hasher.verify(stored, given)
            return stored
        return None

    def _hash(self, password: str) -> str:
        check_storable(password, Message("The password", "パスワード"))
        if len(password) < MIN_PASSWORD_CHARACTERS:
            raise TsunagiError(
                f"A password needs {MIN_PASSWORD_CHARACTERS} characters or more.",
                f"パスワードは{MIN_PASSWORD_CHARACTERS}文字以上にしてください。",
            )
        return self._hasher.hash(password)


def account_row(session: Session, name: str) -> UserRow:
    if _NAME.fullmatch(name) and (row := session.get(UserRow, name)):
        return row
    raise NotFoundError(f"{name} has no account.", f"{name} のアカウントはありません。")
