"""Training many networks, and the statistics of the results."""
