"""Whether a student's core is right, and the exercise of writing it."""
