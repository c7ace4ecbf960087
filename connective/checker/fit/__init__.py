"""Whether a written word fits its joint, and whether one is missing. `judgement` is the way in.

It imports nothing else of the checker, and loads no torch by itself.
"""
