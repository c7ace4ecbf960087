"""What every tab shares: the language switch, and who is visiting."""

import gradio as gr

from db.accounts import Accounts, User
from ui.page.language import Language


class Frame:
    def __init__(self, accounts: Accounts) -> None:
        self.language, self._accounts = Language(), accounts

    def visitor(self, request: gr.Request) -> User:
        return self._accounts.user(request.username)
