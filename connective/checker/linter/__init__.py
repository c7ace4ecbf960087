"""What checking a project's files needs beyond one text's check, in CI or in an editor.

It may import the rest of `checker`.
"""
