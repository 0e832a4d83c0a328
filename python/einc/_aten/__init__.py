"""The backend of `torch.compile`, which translates graphs of ATen's ops into lists of operations.

`backend` has AOTAutograd trace a graph, in which `contractions` keeps einsums whole. `splitting`
cuts that graph into parts, and `parts` records each by the table in `translations`.
"""
