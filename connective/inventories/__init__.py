"""What can be chosen: connectives, what each demands, a user's own, and label sets.

It may import `formats` and anything below it.
"""
