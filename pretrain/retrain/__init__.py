"""Learning from users' labels, and the gate that decides what goes live.

It may import `build`, `electra` and `training`.
"""
