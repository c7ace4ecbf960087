"""What the commands share: options, their workbench, and how they print.

It imports no command.
"""
