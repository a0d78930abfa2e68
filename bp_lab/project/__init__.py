"""A lab folder: its settings, its core and its chapters."""
