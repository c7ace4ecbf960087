"""A team's work: the queue, its policy, votes and disputes.

It may import `db.transfer` and `db.labels`.
"""
