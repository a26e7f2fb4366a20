"""Plumbing that knows nothing of models: arrays, checks, compiling, threads, progress, saving."""
