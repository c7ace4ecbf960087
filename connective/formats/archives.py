"""The zip archives that Word and Excel save, opened only if they unpack to a sane size."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.parsers.expat import ExpatError
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from connective.errors import Message, TsunagiError
from connective.formats.files import past_limit

MAX_RATIO = 100  # real documents and sheets unpack to 3 to 30 times their size
_ANY_RATIO_UP_TO = 10 << 20
# What zipfile, the XML parsers and python-docx raise when a part is missing or malformed.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ExpatError, SyntaxError),
    *(LookupError, ValueError, OverflowError, TypeError, AttributeError),
)


@contextmanager
def opened_archive(content: bytes, name: str, kind: Message, max_mib: int) -> Iterator[ZipFile]:
    """Any damage that the block meets in the archive becomes one error that names the file."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            # The other methods unpack without bounds, and Office uses none of them.
            if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
                raise BadZipFile("unknown compression")
            unpacked = sum(part.file_size for part in parts)
            if unpacked > max_mib << 20:
                raise past_limit(name, f"{max_mib:,} MiB unpacked", f"展開後 {max_mib:,} MiB")
            if unpacked > max(_ANY_RATIO_UP_TO, MAX_RATIO * len(content)):
                raise past_limit(
                    name, f"{MAX_RATIO} times its size unpacked", f"展開後に元の{MAX_RATIO}倍"
                )
            yield archive
    except _DAMAGE as error:
        cause = str(error)[:200]
        raise TsunagiError(
            f"Can't read {name} as {kind.en}: {cause}.",
            f"{name} を{kind.ja}として読めません: {cause}",
        ) from error
