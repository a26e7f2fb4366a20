"""Helpers that know nothing of models: atomic writes, and users' text made printable."""
