"""A project's files, and the tsunagi.toml and the baseline that hold for each."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from connective.checker.configuration import Configuration
from connective.checker.linter.baseline import BASELINE, Baseline
from connective.errors import Message, TsunagiError
from connective.formats.documents.registry import SUFFIXES
from connective.formats.files import TextFile

CONFIGURATION = "tsunagi.toml"
_NOT_THE_WRITERS = (".git", ".hg", ".svn", ".venv", "venv", "node_modules", "site-packages")
# Word's lock, macOS's metadata, and the draft of a file whose writing was cut short.
_LEFTOVER = re.compile(r"~\$|\._|\.[0-9a-f]{32}\.")
_BARE_KEY = re.compile(r"^[ \t]*+[A-Za-z]*+[ぁ-鿿]", re.MULTILINE)
_QUOTE_KEYS = Message(
    ' A Japanese key needs quotation marks, as in "サーバ" = "サーバー".',
    '。日本語のキーは "サーバ" = "サーバー" のように引用符で囲んでください。',
)


class _Patterns(NamedTuple):
    folder: Path
    spec: GitIgnoreSpec

    def say_of(self, path: Path) -> bool | None:
        """True to leave it out, False to take it after all, and None if no pattern matches."""
        if self.folder not in path.parents:
            return None
        relative = path.relative_to(self.folder).as_posix() + "/" * path.is_dir()
        return self.spec.check_file(relative).include


class Workspace:
    """Reads each of those files once, so an editor makes a new one for each check."""

    def __init__(self, configuration: Path | None = None, baseline: Path | None = None) -> None:
        """A file that is given holds everywhere. Otherwise it is the nearest above a text."""
        self._configuration = configuration and _absolute(configuration)
        self._baseline = baseline and _absolute(baseline)
        self._read, self._ignores = cache(_read_configuration), cache(_read_ignores)
        self._baselines = cache(Baseline)

    def configuration_of(self, file: Path) -> Configuration:
        found = self._configuration or _nearest(CONFIGURATION, file)
        return self._read(found)[0] if found else Configuration()

    def baseline_of(self, file: Path) -> Baseline:
        """Where there is none yet, an empty one in the place for it."""
        found = self._baseline or _nearest(BASELINE, file)
        settings = _nearest(CONFIGURATION, file)
        is_below = Path.cwd() in _absolute(file).parents
        folder = settings.parent if settings else Path.cwd() if is_below else _absolute(file).parent
        return self._baselines(found or folder / BASELINE)

    def is_excluded(self, path: Path) -> bool:
        found = self._configuration or _nearest(CONFIGURATION, path)
        return bool(found and self._read(found)[1].say_of(_absolute(path)))

    def files(self, paths: Iterable[Path], on_error: Callable[[OSError], None]) -> list[Path]:
        """Each once. One that is named is taken whatever its suffix, and even if git ignores it."""
        found: dict[Path, Path] = {}
        for path in paths:
            for file in self._walk(path, on_error) if path.is_dir() else [path]:
                found.setdefault(_absolute(file), file)
        return list(found.values())

    def _walk(self, top: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
        for folder, folders, names in os.walk(top, onerror=on_error):
            folders[:] = sorted(
                name
                for name in folders
                if name not in _NOT_THE_WRITERS and self._is_wanted(Path(folder, name), top)
            )
            for file in sorted(Path(folder, name) for name in names):
                is_text = file.suffix.lower() in SUFFIXES and not _LEFTOVER.match(file.name)
                if is_text and file.is_file() and self._is_wanted(file, top):
                    yield file

    def _is_wanted(self, path: Path, top: Path) -> bool:
        """The nearest .gitignore has the last word, unless it ignores the folder that was named."""
        for folder in (path := _absolute(path)).parents:
            patterns = self._ignores(folder)
            if not patterns.say_of(_absolute(top)) and (said := patterns.say_of(path)) is not None:
                return not said and not self.is_excluded(path)
            if (folder / ".git").exists():
                break
        return not self.is_excluded(path)


def in_repository(file: Path) -> Path:
    """From its repository's root, which is how a code host names it. With none, from here."""
    path = _absolute(file)
    # A submodule has a .git too, so the repository that the command runs in comes first.
    own = [Path.cwd(), *Path.cwd().parents]
    roots = (f for f in (*own, *path.parents) if f in path.parents and (f / ".git").exists())
    root = next(roots, Path.cwd() if Path.cwd() in path.parents else None)
    return path.relative_to(root) if root else file


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # a link keeps its own name and place


def _nearest(name: str, path: Path) -> Path | None:
    files = (folder / name for folder in _absolute(path).parents)
    return next(filter(os.path.isfile, files), None)


def _read_configuration(file: Path) -> tuple[Configuration, _Patterns]:
    text = "".join(TextFile(file))
    try:
        configuration = Configuration.of(tomllib.loads(text))
        spec = GitIgnoreSpec.from_lines(configuration.exclude)
    except TsunagiError as error:
        raise error.at(str(file)) from error
    except ValueError as error:  # of TOML, or of a pattern
        en, ja = _QUOTE_KEYS if _BARE_KEY.search(text) else ("", "")
        raise TsunagiError(
            f"Can't read {file}: {error}.{en}", f"{file} を読めません: {error}{ja}"
        ) from error
    return configuration, _Patterns(file.parent, spec)


def _read_ignores(folder: Path) -> _Patterns:
    file, spec = folder / ".gitignore", GitIgnoreSpec.from_lines([])
    try:
        lines = list(TextFile(file)) if os.path.isfile(file) else []  # noqa: PTH113 (never raises)
    except TsunagiError:  # git reads bytes, so a comment may be in any encoding
        lines = file.read_bytes().decode(errors="replace").splitlines()
    for line in lines:
        with suppress(ValueError):  # git passes over a broken pattern too
            spec += GitIgnoreSpec.from_lines([line.rstrip("\r\n")])
    return _Patterns(folder, spec)
