"""Binning, and the one tree grower: bagging, splitting, growing, walking."""
