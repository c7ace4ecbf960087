"""Getting the model's verdict on a joint once, and keeping it.

It may import `checker.fit` and anything below the checker, but loads no torch by itself.
"""
