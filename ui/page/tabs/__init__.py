"""The page's tabs, a module for each tab or section.

It may import the rest of `ui.page`, but not `page`, which puts the tabs together.
"""
