"""What a study shows, in sentences. A finding trains nothing and never reads lab.toml."""
