"""The scikit-learn transformer, its fitted state, and what it saves."""
