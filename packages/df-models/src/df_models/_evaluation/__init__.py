"""Judging models: their predictions beside the truth, metrics, and comparisons on shared folds."""
