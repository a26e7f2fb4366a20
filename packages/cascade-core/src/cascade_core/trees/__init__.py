"""The one tree grower, a module for each stage: bagging, splitting, growing, walking.

A change to a module whose steps are inlined elsewhere needs `__pycache__` cleared to take effect.
"""
