"""A team's work: the queue, its policy, votes, disputes, and visitors' corrections.

It may import `db.transfer` and `db.labels`.
"""
