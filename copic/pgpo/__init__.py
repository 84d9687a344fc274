"""PGPO (Cao et al., 2025): a small model learns to write a plan and then to act by itself."""
