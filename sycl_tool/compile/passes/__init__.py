"""Makes the command of each pass, runs it, and reads what it has made and said."""
