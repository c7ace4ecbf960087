"""What a user does: a function for each action, marked with the role that it needs.

The page, the commands and HTTP call these, and hold no logic. It may import `pretrain`, `db` and
`connective`.
"""
