"""The foot of the Settings tab. A password comes in a form's fields, and never enters the state."""

from typing import Any

from connective.errors import Message, TsunagiError
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from workbench import accounts


class AccountsSection:
    def lay_out(self, frame: Frame) -> Panel:
        actions = [self.add, self.reset, self.remove, self.change_password]
        # An action may end the user's own login, and an answer from the queue would need one.
        return Panel("accounts", frame, self._view, actions, instant=True, starts_blank=True)

    def add(self, state: State, fields: Fields) -> State:
        name, is_admin = fields["name"].strip(), fields["role"] == "admin"
        accounts.add_account(bench_of(state), name, is_admin, lambda: _typed_twice(fields))
        if not bench_of(state).user.has_account:
            en, ja = "From now on, the page asks for a login.", "今後はログインが必要です。"
        elif is_admin:
            en, ja = "An admin is in every project.", "管理者は全プロジェクトに参加します。"
        else:
            en = "Choose their projects under Members, on each project's Review tab."
            ja = "参加するプロジェクトは、それぞれの「レビュー」タブの「メンバー」で選びます。"
        return {"notice": Message(f"Added {name}. {en}", f"{name} を追加しました。{ja}")}

    def reset(self, state: State, fields: Fields) -> State:
        accounts.set_password(bench_of(state), name := fields["account"], fields["password"])
        en = f"{name} has a new password, and must log in again."
        return {
            "notice": Message(en, f"{name} のパスワードを再設定しました。再ログインが必要です。")
        }

    def remove(self, state: State, fields: Fields) -> State:
        accounts.remove_account(bench_of(state), name := fields["account"])
        return {"notice": Message(f"Removed {name}.", f"{name} を削除しました。")}

    def change_password(self, state: State, fields: Fields) -> State:
        accounts.change_own_password(bench_of(state), fields["current"], _typed_twice(fields))
        en = "Your password is changed. You will be asked to log in with it."
        return {"notice": Message(en, "パスワードを変更しました。次の操作で再ログインを求めます。")}

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        manages = bench.user.is_admin and not bench.user.is_lead
        return {"accounts": accounts.list_accounts(bench) if manages else None}


def _typed_twice(fields: Fields) -> str:
    if fields["password"] != fields["again"]:
        raise TsunagiError("The two passwords differ.", "二つのパスワードが一致しません。")
    return fields["password"]
