"""Reading users' CSV, Parquet and Excel files, and writing predictions, for the command line.

Data goes one way: `delimited`, `workbooks` or `parquet` -> `source` (named columns of cells) ->
`datasets` (what a model takes). What a column is gets decided by cascade-core's `CellReader`, as
for a frame. What is skipped or left out on the way is logged.
"""
