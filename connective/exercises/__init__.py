"""A printed exercise, read into a pair with its options.

It may import `pairs` and anything below it.
"""
