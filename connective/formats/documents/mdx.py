"""MDX."""

from connective.formats.documents.markdown import parse

__all__ = ["parse"]
