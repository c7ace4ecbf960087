"""Exports in the shape that another program wants, a module for each.

It may import the modules directly in `transfer`, and `tools`.
"""
