"""Open the database, bring it up to date, and hand out transactions."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    MetaData,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, DisconnectionError
from sqlalchemy.orm import Session
from sqlalchemy.schema import CreateSchema

from connective.errors import NoSuchProjectError, TsunagiError
from connective.formats.files import replacing
from connective.formats.tables.rows import to_json
from connective.pairs.pair import digest
from connective.runtime.settings import Settings
from db import sqlite_files

MIGRATIONS = Path(__file__).parent / "migrations"
LATEST = max(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))

_WRITERS_LOCK = 0x7473756E  # any number that is ours among PostgreSQL's advisory locks
_AS_GOOD_AS_FULL_BYTES = 1 << 20
_COPIED_TOGETHER = 2000
_ALEMBIC = threading.Lock()  # it keeps the migration in hand in globals


class Database:
    def __init__(
        self,
        settings: Settings,
        file: Path | None = None,
        schema: str = LATEST,
        *,
        is_new_project: bool = False,
    ) -> None:
        """The database that `settings` name or, for backups, a SQLite `file`."""
        self.settings = settings
        self._mark: str | None = None  # of the project as it was opened, if that can be removed
        if not (file or is_new_project or settings.is_default_project):
            self._mark = _mark_of(settings)
            if self._mark is None:
                raise _no_project(settings)
        self._stand_in: TemporaryDirectory[str] | None = None  # holds a read-only database's copy
        if settings.is_default_project:
            settings.home.mkdir(parents=True, exist_ok=True)
        self._engine = _engine_of(settings, file)
        self.name, self.is_sqlite = self._engine.url.database, self._engine.name == "sqlite"
        if file is None:
            self._open(schema)
        elif self._schema() != schema:
            self._migrate(schema)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A consistent snapshot, which never waits for a writer."""
        with self._explained(), Session(self._engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction, with no other writer. When the block ends, its changes are on disk."""
        if self._stand_in:
            raise TsunagiError(
                f"Can't change the database {self.name}: it or its folder is read-only.",
                f"{self.name} かそのフォルダーが読み取り専用のため、変更できません。",
            )
        engine = self._engine.execution_options(writes=True)
        with self._explained(), Session(engine, expire_on_commit=False) as session, session.begin():
            session.connection()  # which waits for the writer before, who may remove the project
            self._check_project()
            yield session

    def outside_a_transaction(self, statement: str, *parameters: object) -> Any:
        """For VACUUM and its kind. Returns the first row, if there are any."""
        engine = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        with self._explained(), engine.connect() as connection:
            result = connection.exec_driver_sql(statement, parameters or None)
            return result.first() if result.returns_rows else None

    def copy_to(self, file: Path, add_to: Callable[[Path], None] = lambda _copy: None) -> None:
        """Everything as it stands at one moment, as a SQLite file, while others go on writing.

        The copy gets a checksum, which covers whatever `add_to` has put in it.
        """
        with replacing(file) as draft:
            try:
                self._copy_into(draft)
                add_to(draft)
                sqlite_files.add_checksum(draft)
            except sqlite3.Error as error:
                raise TsunagiError(f"{file} was not written: {error}.") from error
            except TsunagiError as error:
                en, ja = error.message
                raise TsunagiError(
                    f"{file} was not written. {en}", f"{file} は作成していません。{ja}"
                ) from error
            finally:
                sqlite_files.remove_journals(draft)

    def close(self) -> None:
        self._engine.dispose()

    def _copy_into(self, file: Path) -> None:
        if self.is_sqlite:
            self.outside_a_transaction("VACUUM INTO ?", str(file))
            return
        with (
            closing(Database(self.settings, file, str(self._schema()))) as copy,
            self.reading() as source,
            copy.writing() as target,
        ):
            replace_tables(source, target, but={"alembic_version"})

    def _check_project(self) -> None:
        """Or a label would be acknowledged, and go to a deleted file or to a namesake's tables."""
        if self._mark is not None and self._mark != _mark_of(self.settings):
            raise _no_project(self.settings)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            self._check_project()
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

    def _open(self, schema: str) -> None:
        """The store itself, which other processes may be opening too."""
        if self.is_sqlite:
            self._open_file(Path(str(self.name)), schema)
        else:
            self._check_encoding()
        if self._schema() == schema:
            return
        if not os.access(self.settings.folder, os.W_OK):
            self._read_from_a_copy(self.copy_to, schema)  # there is nowhere to back it up first
            return
        with FileLock(self.settings.folder / "migration.lock", is_singleton=True):
            if (found := self._known_schema()) not in (None, schema):
                self.copy_to(self.settings.new_backup(f"schema-{found}"))
            if self.is_sqlite:  # a backup that was copied into place has no log
                self._choose_journal()
            self._migrate(schema)

    def _choose_journal(self) -> None:
        mode = "DELETE" if sqlite_files.is_remote(Path(str(self.name))) else "WAL"
        self.outside_a_transaction(f"PRAGMA journal_mode = {mode}")

    def _open_file(self, file: Path, schema: str) -> None:
        if not file.exists():
            self._create(file, schema)
        # Before connecting: SQLite takes such a file for a new one, and deletes its log.
        if file.stat().st_size < sqlite_files.HEADER_BYTES:
            raise _emptied(file)
        if not sqlite_files.is_writable(file):
            self._read_from_a_copy(lambda copy: sqlite_files.copy_read_only(file, copy), schema)
        else:
            with self.reading() as session:
                if not inspect(session.connection()).get_table_names():
                    raise _emptied(file)
            if sqlite_files.is_remote(file):  # it may have been made elsewhere
                self._choose_journal()

    def _create(self, file: Path, schema: str) -> None:
        """It takes its name once it is whole, so an empty file under that name is always damage."""
        if not file.parent.is_dir():
            raise TsunagiError(
                f"Can't make the database {file}: its folder doesn't exist.",
                f"データベース {file} を作れません。フォルダーがありません。",
            )
        with FileLock(file.with_name("migration.lock"), is_singleton=True):
            if file.exists():
                return
            draft = file.with_name(f".new-{file.name}")
            draft.unlink(missing_ok=True)
            for gone in draft, file:  # SQLite would apply an old log to the new file
                sqlite_files.remove_journals(gone)
            with closing(Database(self.settings, draft, schema)) as new:
                new._choose_journal()
            draft.replace(file)

    def _read_from_a_copy(self, copy_to: Callable[[Path], None], schema: str) -> None:
        """Even reading takes a log beside the file, and perhaps a migration."""
        folder = TemporaryDirectory(prefix="tsunagi-", ignore_cleanup_errors=True)
        copy_to(copy := Path(folder.name, "copy.db"))
        self.close()
        self._engine, self.is_sqlite = _engine_of(self.settings, copy), True
        if (found := self._schema()) is None:
            raise _emptied(Path(str(self.name)))
        if found != schema:
            self._migrate(schema)
        self._stand_in = folder

    def _check_encoding(self) -> None:
        with self.reading() as session:
            encoding = session.scalar(text("SHOW server_encoding"))
        if encoding != "UTF8":
            self.close()
            raise TsunagiError(
                f"The database {self.name} is in {encoding}, not UTF-8. "
                "Make one with: createdb --encoding UTF8 --template template0 NAME",
                f"データベース {self.name} の文字コードが UTF-8 ではなく {encoding} です。"
                "createdb --encoding UTF8 --template template0 NAME で作成してください。",
            )

    def _known_schema(self) -> str | None:
        if (found := self._schema()) is not None and found > LATEST:
            raise TsunagiError(
                f"The database {self.name} is from a newer Tsunagi (schema {found}). "
                "Upgrade to open it; it has not been changed.",
                f"データベース {self.name} は新しい版の Tsunagi のものです（スキーマ {found}）。"
                "更新してから開いてください。内容は変更していません。",
            )
        return found

    def _migrate(self, schema: str) -> None:
        # Alembic is slow to import, and is seldom needed.
        from alembic import command
        from alembic.config import Config

        self._known_schema()
        with _ALEMBIC, self.writing() as session:
            if not self.is_sqlite and (own := postgresql_schema_of(self.settings)):
                session.execute(CreateSchema(own, if_not_exists=True))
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


def _mark_of(settings: Settings) -> str | None:
    try:
        return settings.project_mark.read_text()
    except FileNotFoundError:
        return None


def _no_project(settings: Settings) -> NoSuchProjectError:
    return NoSuchProjectError(
        f"There is no project {settings.project} any more, or it has been made anew.",
        f"プロジェクト {settings.project} は削除されたか、作り直されました。",
    )


def _emptied(file: Path) -> TsunagiError:
    return TsunagiError(
        f"The database {file} is empty, so it has been damaged. "
        "Run tsunagi restore with a backup, or delete the file to start with no labels.",
        f"データベース {file} が空になっており、壊れています。"
        "tsunagi restore でバックアップから戻すか、ファイルを削除して新しく始めてください。",
    )


def _engine_of(settings: Settings, file: Path | None) -> Engine:
    try:
        url = _url_of(settings, file)
        is_sqlite = url.get_backend_name() == "sqlite"
        # A server may drop a connection that waits in the pool, or restart.
        for_a_server = {"pool_pre_ping": True, "connect_args": {"client_encoding": "utf8"}}
        engine = create_engine(
            url, json_serializer=to_json, max_overflow=-1, **({} if is_sqlite else for_a_server)
        )
    except ImportError as error:
        raise TsunagiError(
            f"Can't use TSUNAGI_DATABASE_URL: {error}. For PostgreSQL, install psycopg[binary]."
        ) from error
    except (ArgumentError, TypeError, ValueError) as error:
        raise TsunagiError(f"Can't use TSUNAGI_DATABASE_URL: {error}.") from error

    def connect_only(_dialect: Any, _record: Any, arguments: Any, options: Any) -> Any:
        return sqlite_files.connect(Path(arguments[0]), "rw", **options)

    if is_sqlite:
        event.listen(engine, "connect", _configure_sqlite)
        if file is None:
            event.listen(engine, "do_connect", connect_only)
            event.listen(engine, "checkout", partial(_follow_file, Path(str(url.database))))
    elif schema := postgresql_schema_of(settings):
        event.listen(engine, "connect", partial(_enter_schema, schema), insert=True)
    event.listen(engine, "begin", _begin_sqlite if is_sqlite else _begin_postgresql)
    return engine


def sqlite_file_of(settings: Settings) -> Path | None:
    """None for a database that is no file, or whose address can't be read."""
    try:
        url = _url_of(settings, None)
    except (ArgumentError, ValueError):
        return None
    return Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None


def _url_of(settings: Settings, file: Path | None) -> URL:
    if file or not settings.database_url:
        return URL.create("sqlite", database=str(file or settings.database_file))
    url = make_url(settings.database_url)
    if url.get_backend_name() == "sqlite" and not settings.is_default_project:
        return URL.create("sqlite", database=str(settings.database_file))
    is_postgresql = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg") if is_postgresql else url


def postgresql_schema_of(settings: Settings) -> str | None:
    """Each project but the default has its tables in a schema of its own."""
    return None if settings.is_default_project else f"project_{digest(settings.project):016x}"


def _enter_schema(schema: str, connection: Any, _record: Any) -> None:
    connection.execute(f"SET search_path TO {schema}")
    connection.commit()


def _configure_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # _begin_sqlite opens transactions instead
    for pragma in (
        f"busy_timeout = {sqlite_files.WAIT_FOR_WRITER_SECONDS * 1000}",
        "synchronous = EXTRA",  # FULL, and as safe with a rollback journal
        "foreign_keys = ON",
        "journal_size_limit = 67108864",  # or the log would stay as large as the largest import
    ):
        connection.execute(f"PRAGMA {pragma}")


def _follow_file(file: Path, _connection: Any, record: Any, _proxy: Any) -> None:
    """A restore moves a damaged file away, and a pooled connection would go on writing to it."""
    inode = file.stat().st_ino if file.exists() else None
    if record.info.setdefault("inode", inode) != inode:
        raise DisconnectionError  # at which the pool connects again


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
