"""Verdicts for a stream of inputs: mail, texts and matrix rows alike."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spamsvm.batch.runner import Runner
from spamsvm.errors import SpamsvmError
from spamsvm.features.dataset import Dataset
from spamsvm.features.matrices import is_matrix_file, load_matrix, widened, with_vocabulary
from spamsvm.mail.message import Message
from spamsvm.mail.sources import Input
from spamsvm.model.model import Model
from spamsvm.rows import Array
from spamsvm.text.vocabulary import BUNDLED_VOCABULARY, load_vocabulary


class Result(NamedTuple):
    verdict: str  # ham, unsure or spam; for other numeric data, its own label or value
    score: float
    source: str
    subject: str | None = None  # None for a matrix row
    sender: str | None = None


@dataclasses.dataclass(frozen=True)
class _Score:
    model: Model
    with_headers: bool

    def __call__(self, messages: Sequence[Message]) -> list[tuple[float, str | None, str | None]]:
        scored = zip(self.model.score(messages).tolist(), messages, strict=True)
        return [
            (score, m.subject, m.sender) if self.with_headers else (score, None, None)
            for score, m in scored
        ]


def classify(
    inputs: Iterable[Input],
    model: Model,
    runner: Runner,
    x_name: str | None = None,
    with_headers: bool = True,
) -> Iterator[list[Result]]:
    """Results in input order, a batch at a time. `with_headers` adds the subject and sender."""

    def holds_rows(item: Input) -> bool:
        is_path = isinstance(item, str | os.PathLike)
        return is_path and (model.recipe is None or is_matrix_file(str(item)))

    for is_rows, items in itertools.groupby(inputs, holds_rows):
        if is_rows:
            for name in map(str, items):
                try:
                    yield _row_results(_read_rows(name, model, runner, x_name), model)
                except SpamsvmError as error:
                    runner.reader.on_error(error)
            continue
        for done in runner.map(_Score(model, with_headers), runner.reader.read(items)):
            yield [
                Result(model.verdict(score), score, source, subject, sender)
                for source, (score, subject, sender) in zip(done.sources, done.result, strict=True)
            ]


def score_rows(dataset: Dataset, model: Model) -> Array:
    """Refuses rows whose columns mean something other than the model's do."""
    try:
        scores = model.decision_function(widened(dataset, model.width))
    except SpamsvmError as error:
        raise SpamsvmError(f"{dataset.name}: {error}") from None
    if model.recipe and model.recipe.vocabulary:
        ours = model.recipe.vocabulary
        if dataset.recipe and dataset.recipe.vocabulary != ours:
            raise SpamsvmError(
                f"{dataset.name}: it was made with another vocabulary than the model; "
                "featurize the mail again with the model's"
            )
        if not dataset.recipe and ours == load_vocabulary(BUNDLED_VOCABULARY).vocabulary:
            raise SpamsvmError(
                f"{dataset.name}: its vocabulary is unknown, and the model uses spamsvm's own; "
                "put its vocab.txt beside it, or train on data of its kind"
            )
    if dataset.identities is not None and len(model.lesson_identities):
        return model.obey_lessons(scores, dataset.identities.tolist())
    return scores


def _read_rows(name: str, model: Model, runner: Runner, x_name: str | None) -> Dataset:
    if is_matrix_file(name):
        return with_vocabulary(load_matrix(name, x_name), None)
    from spamsvm.features.numbers import is_numeric, numbers_of
    from spamsvm.model.material import open_table

    is_mail = os.path.isdir(name) or name.lower().endswith((".eml", ".emlx", "mbox"))
    if is_mail or not is_numeric(table := open_table(name)):
        raise SpamsvmError(
            f"{name}: the model was trained on numbers and cannot read mail; "
            "give it a matrix, or train it again with --vocab"
        )
    return numbers_of(table, runner.reader.label_column, model.width)


def _row_results(dataset: Dataset, model: Model) -> list[Result]:
    scores = score_rows(dataset, model)
    best = scores.max(axis=1) if scores.ndim == 2 else scores
    rows = enumerate(zip(model.verdicts(scores), best.tolist(), strict=True))
    return [Result(verdict, score, dataset.source(row)) for row, (verdict, score) in rows]
