"""The pretraining objectives. Each is a module with `make_batch`, named in `recipe.OBJECTIVES`.

It may import the networks, the recipe and the tokenizer.
"""
