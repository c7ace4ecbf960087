"""A file to the sentences of its text.

It may import the rest of `formats`, and `japanese`.
"""
