"""A user's words in the Markdown that we write."""

import re


def as_markdown(text: str) -> str:
    """They must not become a link, a tag or another cell."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
