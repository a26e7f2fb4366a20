"""The one tree grower, a module for each stage: bagging, splitting, growing, walking."""
