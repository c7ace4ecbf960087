from db.accounts import Accounts
from db.backups import back_up, restore
from db.tokens import Tokens


def test_a_token_ends_when_revoked_with_its_account_and_at_a_restore(store, settings, tmp_path):
    accounts, tokens = Accounts(store.database), Tokens(store.database)
    for name in "boss", "hana":
        accounts.add(name, "long enough", is_admin=name == "boss")
    made = [tokens.add(name, "", "boss") for name in ("boss", "boss", "hana")]

    def owners():
        return [tokens.account_of(secret) for _, secret in made]

    assert tokens.all() == [token for token, _ in made]
    assert (owners(), tokens.account_of(made[0][1][:-1])) == (["boss", "boss", "hana"], None)
    back_up(store.database, tmp_path / "kept.db")
    tokens.revoke(made[0][0].id)
    accounts.remove("hana")
    assert owners() == [None, "boss", None]
    restore(settings, tmp_path / "kept.db")
    assert owners() == [None] * 3
