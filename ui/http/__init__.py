"""The server around the page: its routes, logins and guards.

It may import `ui.page`.
"""
