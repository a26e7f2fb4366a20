"""Ridge scores: smooth views of the target, which trees cannot draw one column at a time."""
