"""Multiple-choice questions from a teacher's text, and the files that hold them.

It may import `checker` and anything below it.
"""
