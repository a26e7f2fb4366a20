"""What users give us, as plain arrays: tables, targets, and the folds that hold rows out."""
