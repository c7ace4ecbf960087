"""From a pair to probabilities: an encoder, the head above it, and versions on disk.

`predictor` is the way in. It may import pairs, the inventory, `formats` and `japanese`.
"""
