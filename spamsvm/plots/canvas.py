"""Making and saving a figure."""

import warnings
from pathlib import Path
from typing import Any

from spamsvm.errors import SpamsvmError, import_extra
from spamsvm.files import write_atomically

# Okabe and Ito's palette, which readers with any kind of colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
MARKERS = ("o", "^", "s", "D", "v", "P", "X")
FORMATS = ("png", "svg", "pdf")


def check_target(path: str) -> None:
    """Called before the slow work, so that a mistake costs none of it."""
    if Path(path).suffix.lower()[1:] not in FORMATS:
        raise SpamsvmError(f"{path}: not a picture format; end the name in .png, .svg or .pdf")
    # Labels come from the user's data, where a dollar sign is not mathematics.
    import_extra("matplotlib", "plot", "drawing").rcParams["text.parse_math"] = False


def new_figure(panels: int) -> tuple[Any, list[Any]]:
    from matplotlib.figure import Figure

    columns = min(panels, 2 if panels <= 4 else 3)
    rows = -(-panels // columns)
    figure = Figure(figsize=(5.4 * columns, 4.4 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, at + 1) for at in range(panels)]


def save_figure(figure: Any, path: str) -> None:
    with write_atomically(path) as file, warnings.catch_warnings(action="ignore"):
        figure.savefig(file, format=Path(path).suffix.lower()[1:], dpi=100)
