"""The settings of a check, as tsunagi.toml or a caller gives them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from connective.checker.findings import Language, Level
from connective.checker.genre import Genre
from connective.checker.rules import RULES
from connective.checker.rules.rule import Rule
from connective.checker.style import Style
from connective.errors import TsunagiError, first_problem


class Configuration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rules: dict[str, Literal["off", Level]] = {}  # one that isn't named is a warning
    style: Style = Style()
    genre: Genre | None = None  # left out, it is judged from the wording
    language: Language | None = None
    exclude: list[str] = []
    fail_on: Level = "warning"

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, settings: Any) -> Any:
        for key in settings if isinstance(settings, Mapping) else ():
            if key not in cls.model_fields:
                known = ", ".join(cls.model_fields)
                raise ValueError(f"there is no setting {str(key)[:40]!r}. There are: {known}")
        return settings

    @field_validator("rules")
    @classmethod
    def _are_known(cls, rules: dict[str, str]) -> dict[str, str]:
        if unknown := [name for name in rules if name not in RULES]:
            raise ValueError(f"there is no rule {unknown[0][:40]!r}. There are: {', '.join(RULES)}")
        return rules

    @classmethod
    def of(cls, settings: Mapping[str, Any] | None) -> "Configuration":
        try:
            return cls.model_validate({} if settings is None else settings)
        except ValidationError as error:
            cause = first_problem(error).replace("Value error, ", "")
            raise TsunagiError(
                f"The settings are wrong: {cause}.", f"設定に誤りがあります: {cause}"
            ) from error

    @property
    def levels(self) -> dict[Rule, Level]:
        """Of the rules that are on."""
        levels = {rule: self.rules.get(name, "warning") for name, rule in RULES.items()}
        return {rule: level for rule, level in levels.items() if level != "off"}

    @property
    def message_language(self) -> Language | None:
        return self.language or ("ja" if self.genre == "learner" else None)

    def without(self, rules: Iterable[str]) -> "Configuration":
        return self.model_copy(update={"rules": self.rules | dict.fromkeys(rules, "off")})

    def without_model(self) -> "Configuration":
        return self.without(name for name, rule in RULES.items() if rule.asks_about)

    def with_only(self, rules: Collection[str]) -> "Configuration":
        """Even one that the file turns off. The others keep their levels."""
        on = {name: level for name, level in self.rules.items() if level != "off"}
        return self.model_copy(update={"rules": on}).without(RULES.keys() - set(rules))

    def fails_on(self, level: Level) -> bool:
        return get_args(Level).index(level) >= get_args(Level).index(self.fail_on)
