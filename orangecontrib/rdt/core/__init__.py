"""The tree engine and the rough-set search, on NumPy arrays."""
