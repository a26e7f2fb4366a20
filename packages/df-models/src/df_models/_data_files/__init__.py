"""Reading users' CSV, Parquet and Excel files, and writing predictions, for the command line.

Data goes one way: `rows` -> `source` (header, batches of cells) -> `parsing` (typed columns) ->
`datasets` (what a model takes). What is skipped or left out on the way is logged.
"""
