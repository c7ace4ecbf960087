"""Pretraining: the tokenizer, the corpus, the networks, and a run.

It may import `training`.
"""
