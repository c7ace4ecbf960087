"""Everything that trains.

It may import `db` and `connective`.
"""
