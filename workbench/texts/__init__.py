"""Actions on a writer's text.

It may import `workbench.labels` and `workbench.models`.
"""
