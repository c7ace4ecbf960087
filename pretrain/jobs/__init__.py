"""Starting, watching and stopping a background process.

It may import anything else in `pretrain`.
"""
