"""Open the database, bring it up to date, and hand out transactions."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from connective.errors import TsunagiError
from connective.settings import Settings

MIGRATIONS = Path(__file__).parent / "migrations"
_WAIT_FOR_WRITER_MS = 60_000


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        settings.home.mkdir(parents=True, exist_ok=True)
        url = settings.database_url or URL.create("sqlite", database=str(settings.database_file))
        try:
            self._engine = create_engine(
                url, json_serializer=partial(json.dumps, ensure_ascii=False)
            )
        except (ArgumentError, ImportError) as error:
            raise TsunagiError(f"Can't use TSUNAGI_DATABASE_URL: {error}.") from error
        if self._engine.dialect.name == "sqlite":
            event.listen(self._engine, "connect", _configure_sqlite)
            event.listen(self._engine, "begin", _begin_sqlite)
        self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A consistent snapshot, which never waits for a writer."""
        with self._explained(), Session(self._engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction. When the block ends, its changes are on disk."""
        engine = self._engine.execution_options(writes=True)
        with self._explained(), Session(engine, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause, name = str(error.orig).partition("\n")[0], self._engine.url.database
            raise TsunagiError(
                f"Can't use the database {name}: {cause}.",
                f"データベース {name} を使えません: {cause}",
            ) from error

    def _migrate(self) -> None:
        known = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.reading() as session:
            versioned = inspect(session.connection()).has_table("alembic_version")
            found = (
                session.scalar(text("SELECT version_num FROM alembic_version"))
                if versioned
                else None
            )
        if found == known[-1]:
            return
        if found is not None and found not in known:
            raise TsunagiError(
                f"The database {self._engine.url.database} is from a newer Tsunagi "
                f"(schema {found}). Upgrade to open it; it has not been changed."
            )
        # Alembic is slow to import, and is seldom needed.
        from alembic import command
        from alembic.config import Config
        from filelock import FileLock

        with FileLock(self.settings.home / "migration.lock"):
            if self._engine.dialect.name == "sqlite":
                with closing(self._engine.raw_connection()) as connection:
                    connection.cursor().execute("PRAGMA journal_mode = WAL")
            with self.writing() as session:
                config = Config(attributes={"connection": session.connection()})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, "head")


def _configure_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # _begin_sqlite opens transactions instead
    for pragma in (
        f"busy_timeout = {_WAIT_FOR_WRITER_MS}",
        "synchronous = FULL",
        "foreign_keys = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and then writes fails at once on a busy file, so writers lock first.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
