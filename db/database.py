"""Open the database, bring it up to date, and hand out transactions."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, MetaData, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from connective.errors import TsunagiError
from connective.files import replacing
from connective.settings import Settings
from connective.tables import to_json

MIGRATIONS = Path(__file__).parent / "migrations"
LATEST = max(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))

_WAIT_FOR_WRITER_MS = 600_000  # longer than the largest import takes
_WRITERS_LOCK = 0x7473756E  # any number that is ours among PostgreSQL's advisory locks
_AS_GOOD_AS_FULL_BYTES = 1 << 20
_COPIED_TOGETHER = 2000


class Database:
    def __init__(self, settings: Settings, file: Path | None = None, schema: str = LATEST) -> None:
        """The database that `settings` name or, for backups, a SQLite `file`."""
        self.settings = settings
        settings.home.mkdir(parents=True, exist_ok=True)
        try:
            self._engine = create_engine(
                _url_of(settings, file), json_serializer=to_json, max_overflow=-1
            )
        except ImportError as error:
            raise TsunagiError(
                f"Can't use TSUNAGI_DATABASE_URL: {error}. For PostgreSQL, install psycopg[binary]."
            ) from error
        except (ArgumentError, ValueError) as error:
            raise TsunagiError(f"Can't use TSUNAGI_DATABASE_URL: {error}.") from error
        self.name, self.is_sqlite = self._engine.url.database, self._engine.name == "sqlite"
        if self.is_sqlite:
            event.listen(self._engine, "connect", _configure_sqlite)
        event.listen(self._engine, "begin", _begin_sqlite if self.is_sqlite else _begin_postgresql)
        if self._schema() != schema:
            self._migrate(schema, back_up=file is None)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A consistent snapshot, which never waits for a writer."""
        with self._explained(), Session(self._engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction, with no other writer. When the block ends, its changes are on disk."""
        engine = self._engine.execution_options(writes=True)
        with self._explained(), Session(engine, expire_on_commit=False) as session, session.begin():
            yield session

    def outside_a_transaction(self, statement: str, *parameters: object) -> Any:
        """For VACUUM and its kind. Returns the first row, if there are any."""
        engine = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        with self._explained(), engine.connect() as connection:
            result = connection.exec_driver_sql(statement, parameters or None)
            return result.first() if result.returns_rows else None

    def copy_to(self, file: Path) -> None:
        """Everything as it stands at one moment, as a SQLite file, while others go on writing."""
        with replacing(file) as draft:
            if self.is_sqlite:
                self.outside_a_transaction("VACUUM INTO ?", str(draft))
                return
            with (
                closing(Database(self.settings, draft, str(self._schema()))) as copy,
                self.reading() as source,
                copy.writing() as target,
            ):
                replace_tables(source, target, but={"alembic_version"})

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            # Depending on the file that it was growing, SQLite may only say "disk I/O error".
            folder = Path(str(self.name)).parent
            if "I/O" in cause and shutil.disk_usage(folder).free < _AS_GOOD_AS_FULL_BYTES:
                cause = "the disk is full"
            raise TsunagiError(
                f"Can't use the database {self.name}: {cause}.",
                f"データベース {self.name} を使えません: {cause}",
            ) from error

    def _schema(self) -> str | None:
        with self.reading() as session:
            if inspect(session.connection()).has_table("alembic_version"):
                return session.scalar(text("SELECT version_num FROM alembic_version"))
        return None

    def _migrate(self, schema: str, back_up: bool) -> None:
        # Alembic is slow to import, and is seldom needed.
        from alembic import command
        from alembic.config import Config

        with FileLock(self.settings.home / "migration.lock", is_singleton=True):
            found = self._schema()
            if found is not None and found > LATEST:
                raise TsunagiError(
                    f"The database {self.name} is from a newer Tsunagi (schema {found}). "
                    "Upgrade to open it; it has not been changed."
                )
            if back_up and found not in (None, schema):
                self.copy_to(self.settings.new_backup(f"schema-{found}"))
            if self.is_sqlite:
                self.outside_a_transaction("PRAGMA journal_mode = WAL")
            with self.writing() as session:
                config = Config(attributes={"connection": session.connection()})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, schema)


def replace_tables(source: Session, target: Session, but: set[str]) -> None:
    """Between two databases of the same schema, whichever schema and whichever kinds they are."""
    theirs, ours = MetaData(), MetaData()
    theirs.reflect(source.connection())
    ours.reflect(target.connection())
    tables = [t for t in theirs.sorted_tables if t.name in ours.tables and t.name not in but]
    for table in reversed(tables):
        target.execute(ours.tables[table.name].delete())
    for table in tables:
        rows = source.execute(table.select().execution_options(yield_per=_COPIED_TOGETHER))
        for chunk in rows.mappings().partitions():
            target.execute(ours.tables[table.name].insert(), list(map(dict, chunk)))


def _url_of(settings: Settings, file: Path | None) -> URL:
    if file or not settings.database_url:
        return URL.create("sqlite", database=str(file or settings.database_file))
    url = make_url(settings.database_url)
    is_postgresql = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg") if is_postgresql else url


def _configure_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # _begin_sqlite opens transactions instead
    for pragma in (
        f"busy_timeout = {_WAIT_FOR_WRITER_MS}",
        "synchronous = FULL",
        "foreign_keys = ON",
        "journal_size_limit = 67108864",  # or the log would stay as large as the largest import
    ):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and then writes fails at once on a busy file, so writers lock first.
    options = connection.get_execution_options()
    if "isolation_level" not in options:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")


def _begin_postgresql(connection: Connection) -> None:
    """Writers take turns and readers see one moment, as on SQLite."""
    options = connection.get_execution_options()
    if options.get("writes"):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
    elif "isolation_level" not in options:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
