"""Programs as people read them: text and SymPy."""
