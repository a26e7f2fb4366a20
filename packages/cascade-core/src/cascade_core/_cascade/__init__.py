"""The one cascade loop, its layers and its seams."""
