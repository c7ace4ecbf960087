"""Pairs and the history of their labels: saving, searching and purging.

It may import the database, its schema and jobs.
"""
