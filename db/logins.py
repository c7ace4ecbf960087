"""Who is logged in to one running server, and how long those who guess must wait."""

import secrets
import threading
import time
from collections.abc import Callable
from math import ceil
from typing import NamedTuple

from connective.errors import TsunagiError
from db.accounts import Accounts

# Failures before the waiting starts. Others share an address, and anyone can type another's name.
_FREE_FAILURES = {"name at address": 5, "address": 20, "name": 50}
_LONGEST_WAIT = 60  # seconds
_FORGOTTEN_AFTER = 15 * 60


class TooManyFailuresError(TsunagiError):
    def __init__(self, seconds: int) -> None:
        super().__init__(
            f"Too many wrong passwords. Try again in {seconds} s.",
            f"パスワードの誤りが続いています。{seconds}秒後にもう一度お試しください。",
        )
        self.seconds = seconds


class _Failures(NamedTuple):
    so_far: int
    last_at: float


class Logins:
    """A login belongs to the password hash that it was made with.

    Hashes are salted, so a new password, or the name added again, ends it even with the same text.
    """

    def __init__(self, accounts: Accounts, clock: Callable[[], float] = time.monotonic) -> None:
        self._accounts, self._clock = accounts, clock
        self._by_token: dict[str, tuple[str, str]] = {}
        self._failures: dict[tuple[str, ...], _Failures] = {}
        self._one_at_a_time = threading.Lock()
        self._has_closed = bool(accounts.all())

    def are_needed(self) -> bool:
        """From the first account on. Removing the last one must not let the whole network in."""
        if not self._has_closed and self._accounts.all():
            self._has_closed = True
        return self._has_closed

    def close(self) -> None:
        """Even with no account, as a demo's visitors must never be taken for its admin."""
        self._has_closed = True

    def log_in(self, name: str, password: str, address: str) -> str:
        """Returns the login's token."""
        if (password_hash := self.verify(name, password, address)) is None:
            raise TsunagiError("Wrong name or password.", "名前かパスワードが違います。")
        token = secrets.token_urlsafe(32)
        self._by_token[token] = name, password_hash
        return token

    def verify(self, name: str, password: str, address: str) -> str | None:
        """The stored hash, if the password is right."""
        with self._one_at_a_time:  # or guesses would outrun their count
            return self._verify(name, password, address)

    def _verify(self, name: str, password: str, address: str) -> str | None:
        now, short = self._clock(), name[:100]
        keys = [("name at address", short, address), ("address", address), ("name", short)]
        self._failures = {
            key: old for key, old in self._failures.items() if now < old.last_at + _FORGOTTEN_AFTER
        }
        if (wait := max(map(self._may_try_at, keys)) - now) > 0:
            raise TooManyFailuresError(ceil(wait))
        password_hash = self._accounts.verify(name, password)
        if password_hash is None:
            for key in keys:
                so_far = self._failures.get(key, _Failures(0, 0)).so_far
                self._failures[key] = _Failures(so_far + 1, self._clock())
        else:
            self._failures.pop(keys[0], None)
        return password_hash

    def name_of(self, token: str) -> str | None:
        """None if there is no such login, or it has ended."""
        name, password_hash = self._by_token.get(token, ("", ""))
        if name and self._accounts.hash_of(name) == password_hash:
            return name
        self.log_out(token)
        return None

    def log_out(self, token: str) -> None:
        self._by_token.pop(token, None)

    def _may_try_at(self, key: tuple[str, ...]) -> float:
        so_far, last_at = self._failures.get(key, _Failures(0, 0))
        beyond = so_far - _FREE_FAILURES[key[0]]
        return last_at + min(2 ** (beyond + 1), _LONGEST_WAIT) if beyond >= 0 else float("-inf")
