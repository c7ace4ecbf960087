"""The command line, a module for each group of commands.

It may import the rest of `ui`. What is slow to import is imported inside the command.
"""
