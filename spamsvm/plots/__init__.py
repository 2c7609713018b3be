"""Pictures of data, boundaries and evaluations. Needs the `plot` extra, and no display."""
