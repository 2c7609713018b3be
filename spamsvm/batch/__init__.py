"""Running one task over a stream of messages: here, on all cores, or on a cluster."""
