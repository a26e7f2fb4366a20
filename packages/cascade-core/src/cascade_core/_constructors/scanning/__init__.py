"""Multi-grained scanning: forests that slide over sequences and images."""
