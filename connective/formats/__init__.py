"""Users' files: opening them within limits, and a reader for each format.

It may import `japanese`.
"""
