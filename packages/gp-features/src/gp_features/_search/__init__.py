"""The evolution of programs, and the choice of the final features."""
