"""A text's findings.

It may import anything else in `connective`.
"""
