"""What a project predicts: a module for each scheme of labels, with its vectors and its scorer.

A version's scheme follows from the class of its inventory, which reads and shows the labels with
no need of torch.
"""
