"""What is stored: the tables and their migrations, accounts, jobs and backups.

It may import `connective`.
"""
