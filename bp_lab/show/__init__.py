"""What a notebook shows: figures, tables, captions and the playground."""
