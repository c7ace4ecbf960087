"""Actions on labels: saving, browsing, the queue, review, import and export.

It may import `workbench.models`.
"""
