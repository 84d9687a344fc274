"""The nouns that every other part speaks: domains, tasks, records, results and settings."""
