"""The comments that turn rules off for a part of a text."""

import re
from bisect import bisect_right

from connective.checker.rules import RULES
from connective.errors import Message
from connective.formats.documents.manuscript import Manuscript

# What follows -- is the writer's reason, as in ESLint.
_DIRECTIVE = re.compile(r"tsunagi-(disable-next-line|disable|enable)(?:\s(.*?))?(?:--.*)?", re.S)
_NEXT_LINE = re.compile(r"[^\r\n]*\s*")  # past any empty line, which a formatter may have put in


class Directives:
    def __init__(self, manuscript: Manuscript) -> None:
        self._manuscript = manuscript
        self._starts, self._off = [0], [frozenset[str]()]
        self._by_line: dict[int, set[str]] = {}
        self.mistakes: list[Message] = []
        # Past any further comments that stand alone. From the last, so that each is passed once.
        next_text: dict[int, int] = {}
        passed: dict[int, int] = {}
        for comment in reversed(manuscript.comments):
            after = self._line_after(comment.end)
            next_text[comment.start] = passed.get(after, after)
            if not manuscript.text[comment.end : after].strip():
                passed[comment.start] = next_text[comment.start]
        for comment in manuscript.comments:
            if not comment.text.startswith("tsunagi-"):
                continue
            found = _DIRECTIVE.fullmatch(comment.text)
            names = set(re.findall(r"[^\s,、]+", found[2] or "")) if found else set()
            if not found or names - RULES.keys():
                self._note(comment.start, min(names - RULES.keys(), default=comment.text))
            if not found:
                continue
            rules = names or set(RULES)
            if found[1] == "disable-next-line":
                line = manuscript.place_of(next_text[comment.start])[0]
                self._by_line.setdefault(line, set()).update(rules)
            else:
                off = self._off[-1]
                self._starts.append(comment.end)
                self._off.append(off | rules if found[1] == "disable" else off - rules)

    def off_at(self, offset: int) -> frozenset[str]:
        off = self._off[bisect_right(self._starts, offset) - 1]
        return off.union(self._by_line.get(self._manuscript.place_of(offset)[0], ()))

    def _line_after(self, offset: int) -> int:
        text = self._manuscript.text
        if text[offset - 1] in "\r\n":  # a comment that runs to its line's end may include it
            offset -= 1
        found = _NEXT_LINE.match(text, offset)
        return found.end() if found else offset

    def _note(self, offset: int, unknown: str) -> None:
        line, shown = self._manuscript.place_of(offset)[0], unknown[:40]
        self.mistakes.append(
            Message(
                f"The comment on line {line} has {shown!r}, which is no rule or directive.",
                f"{line}行目のコメントの「{shown}」というルールや指示はありません。",
            )
        )
