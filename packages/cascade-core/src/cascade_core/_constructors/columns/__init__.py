"""Columns that say what trees cannot read off a category's code or a date's seconds."""
