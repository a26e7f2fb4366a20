"""The one cascade loop, its seams, and the estimators built on it."""
