"""Programs as arrays of nodes, the leaves that read a table, and the interpreter."""
