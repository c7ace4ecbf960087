"""The rules. Each is one module, with examples that a test runs, and one line of the list below.

A rule may import `prose` and what that imports.
"""

from importlib import import_module

from connective.checker.rules.rule import Rule

_MODULES = (
    "grammar",
    "unlikely",
    "missing",
    "repeated",
    "consecutive",
    "overuse",
    "stacked",
    "register",
    "spelling",
    "double_ga",
    "run_on",
    "house_style",
)
RULES: dict[str, Rule] = {
    rule.name: rule for rule in (import_module(f"{__name__}.{name}").RULE for name in _MODULES)
}
