"""Runs untrusted programs in CPython compiled to WebAssembly. See docs/sandbox.md."""
