"""Which encoder a version needs. Free of torch, so that versions can be listed at once."""

import filecmp
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from connective.inference.encoders.templates import Template


class Base(NamedTuple):
    """A masked language model: its name on the hub, or its folder."""

    name: str
    revision: str | None


@dataclass(frozen=True)
class EncoderSpec:
    base: str
    revision: str | None = None
    template: Template = "running"
    # Layers whose state at the mask, or whose mean over the input, the head reads as well.
    mask_layers: list[int] = field(default_factory=list)
    mean_layers: list[int] = field(default_factory=list)
    bundled: bool = False  # `base` is a folder that a version keeps a copy of

    def is_same_as(self, other: "EncoderSpec") -> bool:
        """Two versions' copies of one bundled encoder count as the same."""
        if self == other:
            return True
        if not self.bundled or self != replace(other, base=self.base):
            return False
        files = [file.name for file in Path(self.base).iterdir()]
        return filecmp.cmpfiles(self.base, other.base, files, shallow=False)[0] == files
