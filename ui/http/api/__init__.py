"""The JSON API under /api/v1: a module for each kind of thing, whose routes call actions.

It may import `ui.http.logins`, `ui.http.bodies` and `ui.http.refusals`.
"""
