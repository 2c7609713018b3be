"""Normalising, stemming and the vocabulary. Knows nothing of labels or MIME."""
