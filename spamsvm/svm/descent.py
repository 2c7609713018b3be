"""Dual coordinate descent for the squared hinge loss (Hsieh and others, ICML 2008).

LIBLINEAR solves the same problem, but it cannot start from given weights, as a correction must.
It also needs 28 bytes per non-zero, where binary rows with shared scales need 4.
"""

import numpy as np

from spamsvm.rows import Array, BinaryRows

TOLERANCE = 0.2  # in units of the margin; tighter changed no ranking on training folds
_MAX_PASSES = 200


def descend(
    rows: BinaryRows,
    which: Array,
    signs: Array,
    margins: Array,
    factors: Array,
    mobility: Array,
    weights: Array,
    c: float,
    fit_bias: bool,
) -> float:
    """Move `weights`, in place, until the rows in `which` meet their margins. Returns the bias.

    A row's value in a column is that column's scale times the `factors` entry of its view.
    `weights` are held multiplied by the scales, which makes a score one look-up and one product.
    `mobility` is then how far a step moves each: its squared scale, or less to hold it back.
    """
    ridge = 0.5 / c
    starts, columns, counts = rows.row_starts().tolist(), rows.columns, rows.counts
    sign_of, margin_of = signs.tolist(), margins.tolist()
    squared_norms = (factors**2 * rows.sums(mobility)).sum(axis=1)
    curvature_of = (squared_norms + ridge + fit_bias).tolist()
    alphas = [0.0] * len(sign_of)
    bias = 0.0
    random = np.random.RandomState(0)
    active = which.tolist()
    for _ in range(_MAX_PASSES):
        is_full_pass = len(active) == len(which)
        random.shuffle(active)
        worst, near_margin = 0.0, []
        for row in active:
            where = columns[starts[row] : starts[row + 1]].astype(np.intp)
            factor = factors[row].repeat(counts[row])
            current = weights.take(where)
            score = float(current.dot(factor)) + bias
            gradient = sign_of[row] * score - margin_of[row] + ridge * alphas[row]
            step = max(-gradient / curvature_of[row], -alphas[row])
            violation = abs(step) * curvature_of[row]
            if violation > TOLERANCE / 4:
                alphas[row] += step
                factor *= mobility.take(where)
                factor *= step * sign_of[row]
                current += factor
                weights[where] = current
                bias += fit_bias * step * sign_of[row]
                worst = max(worst, violation)
            if alphas[row] > 0 or gradient < TOLERANCE:
                near_margin.append(row)
        if worst < TOLERANCE and is_full_pass:
            break
        # Most rows lie far outside the margin. They are checked again once the rest have settled.
        active = which.tolist() if worst < TOLERANCE else near_margin
    return bias
