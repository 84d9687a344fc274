"""Worker processes, here or on Ray. Each owns one env."""
