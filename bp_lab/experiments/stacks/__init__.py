"""The short cut for plain code: many networks trained at once, by the core's own functions."""
