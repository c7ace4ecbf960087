"""Pretraining from scratch: BERT, ELECTRA, and three ways of joining the two."""
