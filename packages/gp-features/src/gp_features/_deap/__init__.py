"""DEAP's types, in and out. DEAP itself is imported only when one of them is used."""
