"""What this package saves in a model file, and how it reads what older releases saved."""
