"""Recipe plus weights: train, score, explain, learn, save and load. Knows no command line."""
