"""A printed exercise, read into a question for each of its blanks.

It may import `pairs` and anything below it.
"""
