"""Writes the small numeric data sets of the tutorial into samples/."""

import numpy as np
from sklearn.datasets import make_blobs, make_moons


def write(name: str, header: str, *columns: np.ndarray) -> None:
    table = np.column_stack(columns)
    np.savetxt(f"samples/{name}.csv", table, "%.4g", ",", header=header, comments="")


write("blobs", "x1,x2,label", *make_blobs(60, centers=[(1, 1), (4, 3.5)], random_state=3))
write("moons", "x1,x2,label", *make_moons(150, noise=0.18, random_state=0))
write("three", "x1,x2,label", *make_blobs(90, centers=[(0, 0), (4, 0), (2, 4)], random_state=1))
random = np.random.RandomState(0)
x = np.sort(random.uniform(0, 6, 60))
write("wave", "x,y", x, np.sin(x) + random.normal(0, 0.15, len(x)))
