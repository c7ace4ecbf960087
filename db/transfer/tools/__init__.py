"""The exports of other annotation tools, a module for each. `registry` lists them.

It imports only `connective` and `db.labels.label`.
"""
