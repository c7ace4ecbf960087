"""A file to rows and back: JSON, CSV, TSV and workbooks. `rows` is the way in.

It may import the modules directly in `formats`, and `japanese`.
"""
