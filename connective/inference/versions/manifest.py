"""tsunagi.json: what a model version is, apart from its weights."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from connective.errors import TsunagiError, first_problem
from connective.formats.files import replacing
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.versions.notes import StoredNotes
from connective.inventories.inventory import Connective
from connective.inventories.label_sets import LabelClass

MANIFEST = "tsunagi.json"
LINKS_FOLDER = "links"  # within a version: its head for links, laid out as a version of its own
# 2 may have a memory, 3 a label set or weights for Check, and 4 has a training record and a kind.
FORMAT = 4

# Training whose pairs a version can't name: that of a shipped model, or of a format before 4.
Unrecorded = Literal["shipped", "older"]


class _Format(BaseModel):
    """Read by itself, since the rest of a newer manifest may be laid out otherwise."""

    format: int


class Manifest(_Format):
    encoder: EncoderSpec
    notes: StoredNotes
    words: list[str]  # the head's rows
    inventory: list[Connective]
    # For a label set, `words` are labels, and `inventory` is that of the head beneath them.
    labels: list[LabelClass] | None = None
    source_words: list[str] = []
    unrecorded: Unrecorded | None = None

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            content = (folder / MANIFEST).read_bytes()
            if _Format.model_validate_json(content).format > FORMAT:
                raise TsunagiError(
                    f"The model in {folder} is from a newer Tsunagi. Upgrade to use it."
                )
            return cls.model_validate_json(content)
        except (OSError, ValidationError) as error:
            cause = first_problem(error) if isinstance(error, ValidationError) else error
            raise TsunagiError(
                f"Can't read {folder / MANIFEST}, so the model is damaged: {cause}."
            ) from error

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as draft:
            draft.write_text(
                json.dumps(self.model_dump(), ensure_ascii=False, indent=1), encoding="utf-8"
            )
