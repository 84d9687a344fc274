"""The selector `features`: a small model on the words and numbers of a decision."""
