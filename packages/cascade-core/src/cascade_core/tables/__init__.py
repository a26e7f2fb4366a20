"""Reading users' tables, of any library and dtypes, into a matrix of numbers."""
