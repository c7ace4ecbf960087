"""Model versions on disk, and which of them is live.

It may import the head and the encoders. `registry` and `manifest` need no torch.
"""
