"""XLM-R in int8 on ONNX Runtime: it starts sooner than transformers, and is smaller and faster.

It may import the encoders' base class, spec and templates.
"""
