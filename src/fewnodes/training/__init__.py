"""Paper 1's per-pattern backpropagation. `backprop.py` is the way in."""
