"""Hinge-loss gradient descent, written to be read."""

from operator import itemgetter, mul

import numpy as np
import scipy.sparse

from spamsvm.rows import Array, Matrix


def fit_sgd(rows: Matrix, signs: Array, epochs: int, rate: float) -> tuple[Array, list[int]]:
    """Returns w, whose last entry multiplies a constant -1, and each epoch's violations.

    For each row, with λ = 1/epoch: w shrinks by rate·2λw, and gains rate·y·x if y·(x·w) < 1.
    w is held as size·direction, so that shrinking is one product however wide the rows are.
    """
    constant = -np.ones((len(signs), 1))
    signed = scipy.sparse.diags(signs) @ scipy.sparse.hstack(
        [scipy.sparse.csr_matrix(rows), constant], "csr"
    )
    signed.sort_indices()
    cuts = signed.indptr[1:-1]
    # Plain floats: a NumPy call costs more than a short row's whole step. The spare index makes
    # itemgetter return a tuple even for a row with one entry.
    examples = [
        (columns.tolist(), values.tolist(), itemgetter(*columns.tolist(), 0))
        for columns, values in zip(
            np.split(signed.indices, cuts), np.split(signed.data, cuts), strict=True
        )
    ]
    size, direction = 1.0, [0.0] * signed.shape[1]
    violations = []
    for epoch in range(1, epochs):
        shrink = 1 - rate * 2 / epoch
        violated = 0
        for columns, values, pick in examples:
            margin = size * sum(map(mul, values, pick(direction)))
            size *= shrink
            if not 1e-100 < abs(size) < 1e100:
                size, direction = 1.0, [size * weight for weight in direction]
            if margin < 1:
                violated += 1
                step = rate / size
                for column, value in zip(columns, values, strict=True):
                    direction[column] += step * value
        violations.append(violated)
    return size * np.array(direction), violations
