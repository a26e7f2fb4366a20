"""The deep forests. Each is its parameters, and the wiring of the one cascade."""
