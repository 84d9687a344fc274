"""Asking an LLM: the planners, the one budget, the ledger, and reading a reply."""
