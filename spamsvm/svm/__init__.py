"""Solvers, kernels, tuning, thresholds and metrics. Knows nothing of mail."""
