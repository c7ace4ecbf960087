"""XLM-R without transformers: it starts sooner, keeps less in memory and computes in int8."""
