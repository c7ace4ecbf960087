"""The study of objectives, the paper's supervised baselines, and finding wrong labels.

It may import all of `pretrain` but `jobs`.
"""
