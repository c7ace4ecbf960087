"""Actions on models: predicting, measuring, training, and choosing the live version.

It imports no other group of actions.
"""
