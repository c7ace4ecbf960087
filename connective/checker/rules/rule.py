"""What a rule is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from connective.checker.findings import Finding
from connective.checker.joints import Joint
from connective.checker.links import WrittenLink
from connective.checker.prose import Prose
from connective.checker.style import Style
from connective.errors import Message


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    title: Message  # a word or two, for the key to the page's colours
    description: str  # what it finds and what to do, for a report that stands without the manual
    find: Callable[[Prose], Iterator[Finding]]
    valid: list[str]
    # Texts with ⟦ ⟧ round what is found, each with how it reads after the first suggestion.
    invalid: dict[str, str | None]
    style: Style = field(default_factory=Style)  # the house style of the examples
    asks_about: Callable[[Joint], bool] | None = None  # the joints that it needs a verdict on
    asks_about_link: Callable[[WrittenLink], bool] | None = None  # and the links
