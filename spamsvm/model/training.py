"""From a labelled `Dataset` to a `Model`."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from spamsvm.errors import SpamsvmError
from spamsvm.features.dataset import Dataset
from spamsvm.features.matrices import is_binary
from spamsvm.features.views import VIEWS
from spamsvm.model.model import Model, Origin, Svm
from spamsvm.rows import Array, as_matrix
from spamsvm.svm import metrics, scaled, threshold
from spamsvm.svm.folds import contiguous_folds
from spamsvm.svm.machine import class_indices
from spamsvm.svm.settings import Settings
from spamsvm.workers import map_on_cores

VOCABULARY_C = 0.1
_MAIL_CS = (0.3, 1.0, 3.0, 10.0, 30.0)
_MAX_CLASSES = 200
_WORTH_WORKERS = 500  # rows

Facts = dict[str, Any]
FitOn = Callable[[Array], Svm]


def train(dataset: Dataset, settings: Settings, jobs: int | None = None) -> Model:
    distinct = dataset.distinct_rows()
    facts: Facts = {"data": dataset.name, "rows": len(distinct)}
    facts |= {"repeats": len(dataset) - len(distinct), "time": time.strftime("%Y-%m-%d %H:%M")}
    is_full = dataset.recipe is not None and dataset.recipe.vocabulary is None
    is_three_way = is_full or dataset.is_mail or bool(settings.fp_rate or settings.threshold)
    if dataset.recipe is None and is_three_way:
        raise SpamsvmError(
            f"{dataset.name}: a threshold needs mail; drop the flag, or give --vocab"
        )
    if not is_full and len(distinct) < len(dataset):
        dataset, distinct = dataset.select(distinct), np.arange(len(distinct))
    classes, targets = _targets(dataset, distinct, settings)
    if classes:
        facts["class_counts"] = np.bincount(targets[distinct]).tolist()
    jobs = jobs if len(distinct) >= _WORTH_WORKERS or settings.is_tuned else 1
    svm: Svm | None = None
    if is_full:
        fit_on = _mail_fitter(dataset, targets, distinct, settings, facts, jobs)
    else:
        svm, fit_on = _fit_matrix(dataset, classes, targets, settings, facts, jobs)
    cut = None
    if is_three_way:
        fp_rate = facts["fp_rate"] = settings.fp_rate or threshold.DEFAULT_FP_RATE
        svm, cut = _with_threshold(
            svm, fit_on, dataset, targets == 1, distinct, fp_rate, facts, jobs
        )
    if settings.threshold:
        cut, facts["fp_rate"] = settings.threshold, None
    assert svm is not None
    scores, truth = svm.decision_function(dataset.rows)[distinct], targets[distinct]
    if classes is None:
        facts["rmse"], facts["r2"] = metrics.regression_fit(truth, scores)
    else:
        facts["accuracy"] = float((class_indices(scores) == truth).mean())
    origin: Origin = "vocabulary matrix" if dataset.recipe else "numbers"
    model = Model(
        "mail" if is_full or dataset.is_mail else origin, svm, dataset.recipe, classes, cut
    )
    model.facts, model.words = facts, dataset.words
    if dataset.identities is not None:
        model.seen = dataset.identities[distinct]
    return model


def class_numbers(dataset: Dataset, classes: list[Any], labels: Array) -> Array:
    """Each label's place in `classes`. For two classes, 0/1 and ±1 are the same labels."""
    number_of = {str(label).lower(): number for number, label in enumerate(classes)}
    if classes in ([0, 1], [-1, 1]):
        number_of |= {"0": 0, "-1": 0}
    names, where = np.unique(labels, return_inverse=True)
    try:
        return np.array([number_of[str(_plain(name)).lower()] for name in names.tolist()])[where]
    except KeyError as unknown:
        raise SpamsvmError(
            f"{dataset.name}: the label {unknown} is not one of the model's "
            f"({', '.join(map(str, classes[:10]))}); use a model trained on such data"
        ) from None


def _plain(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _targets(dataset: Dataset, rows: Array, settings: Settings) -> tuple[list[Any] | None, Array]:
    labels = dataset.required_labels()
    if settings.is_regression:
        if dataset.recipe or labels.dtype.kind != "f":
            raise SpamsvmError(f"{dataset.name}: its labels are classes; drop --task regression")
        return None, labels
    classes = [_plain(label) for label in np.unique(labels[rows]).tolist()]
    if len(classes) < 2:
        raise SpamsvmError(f"{dataset.name}: {_one_class(dataset, classes)}")
    is_measurement = len(classes) > 10 and any(isinstance(label, float) for label in classes)
    if is_measurement or len(classes) > _MAX_CLASSES:
        raise SpamsvmError(
            f"{dataset.name}: it has {len(classes):,} different labels; "
            "add --task regression, or name the right column with --label-column"
        )
    if dataset.recipe and classes not in ([0, 1], [-1, 1], ["ham", "spam"]):
        raise SpamsvmError(f"{dataset.name}: its labels are not 0/1 or ±1; use 1 for spam")
    return classes, class_numbers(dataset, classes, labels)


def _one_class(dataset: Dataset, classes: list[Any]) -> str:
    if not classes:
        return "every message is filed as both ham and spam; give different mail for each"
    if not dataset.recipe:
        return f"it holds one class only (label {classes[0]}); training needs at least two"
    present, absent = ("spam", "ham") if classes[0] in (1, "spam") else ("ham", "spam")
    return f"it holds one class only ({present}); add some {absent} with --{absent}"


def _mail_fitter(
    dataset: Dataset,
    targets: Array,
    rows: Array,
    settings: Settings,
    facts: Facts,
    jobs: int | None,
) -> FitOn:
    if not settings.is_plain_linear:
        raise SpamsvmError(
            f"{dataset.name}: the full features take only -C and --fp-rate; "
            "add --features vocab to try other kernels and solvers"
        )
    is_spam, weights = targets == 1, [view.weight for view in VIEWS]

    def fitter(c: float) -> FitOn:
        return lambda which: scaled.fit_scaled(dataset.rows, is_spam, which, weights, c)

    c = settings.c or scaled.DEFAULT_C
    if c == "auto":
        if min(facts["class_counts"]) < threshold.FOLDS:
            raise SpamsvmError(f"{dataset.name}: -C auto needs 3 of each class; give a number")
        aucs = [
            metrics.area_under_curve(
                is_spam[rows], _fit_with_folds(fitter(c), dataset, is_spam, rows, False, jobs)[1]
            )
            for c in _MAIL_CS
        ]
        c = max(zip(aucs, _MAIL_CS, strict=True), key=lambda t: (t[0], t[1] == scaled.DEFAULT_C))[1]
        trials = zip(_MAIL_CS, aucs, strict=True)
        facts["tuning"] = [{"C": tried, "auc": auc, "chosen": tried == c} for tried, auc in trials]
    facts["settings"] = {"kernel": "linear", "c": c}
    return fitter(float(c))


def _fit_matrix(
    dataset: Dataset,
    classes: list[Any] | None,
    targets: Array,
    settings: Settings,
    facts: Facts,
    jobs: int | None,
) -> tuple[Svm, FitOn]:
    import scipy.sparse

    from spamsvm.svm import geometry, solvers

    matrix = as_matrix(dataset.rows)
    is_vocabulary = dataset.recipe is not None or (matrix.shape[1] >= 100 and is_binary(matrix))
    if is_vocabulary:
        matrix = scipy.sparse.csr_matrix(matrix)
    matrix = matrix.astype(np.float64)
    if settings.c is None and settings.solver != "sgd" and not settings.hard_margin:
        settings = dataclasses.replace(settings, c=VOCABULARY_C if is_vocabulary else 1.0)
    if settings.is_regression and settings.epsilon is None:
        settings = dataclasses.replace(settings, epsilon=solvers.DEFAULT_EPSILON)
    try:
        if settings.is_tuned:
            from spamsvm.svm import tuning

            held = dataset.validation
            if held and classes:
                held = (held[0], class_numbers(dataset, classes, held[1]))
            settings, facts["tuning"] = tuning.tune(matrix, targets, held, settings, jobs)
            facts["tuned_on"] = "Xval" if held else "cross-validation"
        machine, solver_facts = solvers.fit(matrix, targets, settings)
    except SpamsvmError as error:
        raise SpamsvmError(f"{dataset.name}: {error}") from None
    facts |= geometry.describe(machine, matrix, targets, settings) | solver_facts
    chosen = dataclasses.asdict(settings) | {"gamma": machine.kernel.gamma or None}
    facts["settings"] = {n: v for n, v in chosen.items() if v is not None and v is not False}
    return machine, lambda which: solvers.fit(matrix[which], targets[which], settings).machine


def _with_threshold(
    svm: Svm | None,
    fit_on: FitOn,
    dataset: Dataset,
    is_spam: Array,
    rows: Array,
    fp_rate: float,
    facts: Facts,
    jobs: int | None,
) -> tuple[Svm, float]:
    if min(facts["class_counts"]) < threshold.FOLDS:
        return svm or fit_on(rows), threshold.threshold_floor(1, fp_rate)
    whole, scores = _fit_with_folds(fit_on, dataset, is_spam, rows, svm is None, jobs)
    svm = svm or whole
    assert svm is not None
    truth = is_spam[rows]
    shift = threshold.centring_shift(scores[~truth], scores[truth])
    scores -= shift
    facts["held_out_accuracy"] = float(((scores > 0) == truth).mean())
    centred = dataclasses.replace(svm, bias=svm.bias - shift)  # type: ignore[arg-type]
    ham_scores = scores[~truth]
    if isinstance(svm, scaled.ScaledSvm):
        misfiled = threshold.looks_misfiled(ham_scores, scores[truth])
        facts["misfiled"] = [dataset.source(row) for row in rows[~truth][misfiled].tolist()]
        ham_scores = ham_scores[~misfiled]
    return centred, threshold.choose_threshold(ham_scores, fp_rate)


def _fit_with_folds(
    fit_on: FitOn, dataset: Dataset, is_spam: Array, rows: Array, whole: bool, jobs: int | None
) -> tuple[Svm | None, Array]:
    """The fit on all of `rows`, if wanted, and their out-of-fold scores, on all cores."""
    folds = contiguous_folds(is_spam[rows], threshold.FOLDS)

    def run(fold: int | None) -> Any:
        if fold is None:
            return fit_on(rows)
        return fit_on(rows[folds != fold]).decision_function(dataset.rows)[rows[folds == fold]]

    results = map_on_cores(run, [None] * whole + list(range(threshold.FOLDS)), jobs)
    scores = np.zeros(len(rows))
    for fold, fold_scores in enumerate(results[whole:]):
        scores[folds == fold] = fold_scores
    return results[0] if whole else None, scores
