"""Import and export.

It may import `db.labels`.
"""
