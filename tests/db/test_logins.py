from types import SimpleNamespace

import pytest
from argon2 import PasswordHasher, profiles

from connective.errors import TsunagiError
from db.accounts import Accounts
from db.logins import Logins, TooManyFailuresError

PASSWORD = "long enough"


@pytest.fixture
def accounts(store):
    accounts = Accounts(store.database)
    accounts._hasher = PasswordHasher.from_parameters(profiles.CHEAPEST)
    for name in "boss", "hana":
        accounts.add(name, PASSWORD, is_admin=name == "boss")
    return accounts


def test_a_new_password_or_a_removal_ends_a_login_for_good(accounts):
    logins = Logins(accounts)
    boss, hana = (logins.log_in(name, PASSWORD, "here") for name in ("boss", "hana"))
    accounts.remove("hana")
    accounts.add("hana", PASSWORD)
    assert (logins.name_of(boss), logins.name_of(hana)) == ("boss", None)
    accounts.set_password("boss", PASSWORD)
    assert logins.name_of(boss) is None


def test_failed_logins_wait_longer_and_longer_but_keep_nobody_else_out(accounts):
    clock = SimpleNamespace(now=0.0)
    logins, waits = Logins(accounts, lambda: clock.now), []
    while len(waits) < 7:
        with pytest.raises(TsunagiError) as refusal:
            logins.log_in("boss", "a guess", "there")
        if isinstance(refusal.value, TooManyFailuresError):
            with pytest.raises(TooManyFailuresError):  # or the wait would tell nothing
                logins.log_in("boss", PASSWORD, "there")
            assert logins.log_in("boss", PASSWORD, "here")
            assert logins.log_in("hana", PASSWORD, "there")
            waits.append(refusal.value.seconds)
            clock.now += waits[-1]
    assert waits == [2, 4, 8, 16, 32, 60, 60]
    assert logins.log_in("boss", PASSWORD, "there")


@pytest.mark.parametrize(("name", "address", "free"), [("{}\0", "there", 20), ("boss", "{}", 50)])
def test_changing_the_name_or_the_address_is_slowed_too(accounts, name, address, free):
    logins = Logins(accounts, lambda: 0.0)
    for n in range(free + 1):
        with pytest.raises(TsunagiError, match="Wrong name" if n < free else "Too many"):
            logins.log_in(name.format(n), "a guess", address.format(n))
