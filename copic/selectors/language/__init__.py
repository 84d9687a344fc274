"""The language-model selector, and its PPO. Importing any of it imports torch."""
