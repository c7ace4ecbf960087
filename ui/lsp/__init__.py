"""The language server, which marks findings in an editor.

It may import `workbench` and `connective`.
"""
