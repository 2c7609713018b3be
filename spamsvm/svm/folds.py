"""Which fold each row belongs to."""

import numpy as np

from spamsvm.rows import Array


def shuffled_folds(targets: Array, count: int, stratify: bool) -> Array:
    """Each row's fold, seeded, and with the classes spread evenly."""
    order = np.random.RandomState(0).permutation(len(targets))
    if stratify:
        order = order[np.argsort(targets[order], kind="stable")]
    folds = np.empty(len(targets), int)
    folds[order] = np.arange(len(targets)) % count
    return folds


def contiguous_folds(is_spam: Array, count: int) -> Array:
    """Neighbours stay together: mail comes in threads and campaigns, and a
    shuffle would score each message with its twins in the training set."""
    folds = np.zeros(len(is_spam), int)
    for rows in (np.flatnonzero(is_spam), np.flatnonzero(~is_spam)):
        folds[rows] = np.arange(len(rows)) * count // len(rows)
    return folds
