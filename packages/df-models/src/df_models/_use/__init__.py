"""Putting a fitted model to work: why it gives a row its answer, and which rows need a person."""
