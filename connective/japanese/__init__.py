"""Japanese itself: sentences, words, register, and what opens a sentence.

It imports nothing of the project but the errors. An inventory is passed in where one is needed.
"""
