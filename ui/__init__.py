"""The ways in. They hold no logic of their own.

It may import `workbench` and `connective`, but never `db` or `pretrain`.
"""
