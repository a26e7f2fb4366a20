"""The fitness that a toolbox sees. `deap.creator` would add a class to a global module."""

from deap.base import Fitness


class Maximised(Fitness):
    """One value, of which more is better."""

    weights = (1.0,)
