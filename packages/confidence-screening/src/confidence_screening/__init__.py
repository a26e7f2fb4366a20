"""Gates that say which rows a classifier is sure enough about."""

from confidence_screening.screeners import BinnedScreener, CumulativeScreener

__all__ = ["BinnedScreener", "CumulativeScreener"]
