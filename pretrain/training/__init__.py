"""The one training loop, and what every trainer shares.

It imports nothing else of `pretrain`.
"""
