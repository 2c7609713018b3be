"""Sources and MIME: from bytes to a `Message`. Knows nothing of tokens or models."""
