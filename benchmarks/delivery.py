"""What a message costs in the delivery path, and how well lessons teach."""

import contextlib
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import spamsvm
from benchmarks.bench import Bench, Table, bare, variants, write_maildir

_CALLS = 200


@contextlib.contextmanager
def _running(command: str, path: str) -> Iterator[None]:
    with subprocess.Popen(command.split(), stderr=subprocess.DEVNULL) as daemon:
        try:
            for _ in range(600):
                with socket.socket(socket.AF_UNIX) as probe:
                    if probe.connect_ex(path) == 0:
                        break
                time.sleep(0.1)
            yield
        finally:
            daemon.terminate()


def costs(bench: Bench) -> Table:
    bench.require("spamc", "spamd")
    bench.train("trec07")
    files = bench.files("trec07/test")
    Path("some.txt").write_text("".join(f"{path}\n" for path in files[:_CALLS]))
    ours, theirs = (str(Path(name).resolve()) for name in ("ours.sock", "theirs.sock"))
    calls = {
        "spamc to `spamsvm serve`": f"spamc -x -c -U {ours}",
        "One bogofilter call": "bogofilter -C -d trec07.db",
        "spamc to SpamAssassin's `spamd -L`": f"spamc -x -c -U {theirs}",
    }
    with (
        _running(f"spamsvm serve -m trec07.joblib --socket {ours}", ours),
        _running(f"spamd -L -x -s null --socketpath {theirs}", theirs),
    ):
        loops = (f"for f in $(cat some.txt); do {call} < $f; done" for call in calls.values())
        results = bench.race(*loops, rounds=3)
    yield ["Job", "Wall time", "Over one bogofilter call"]
    unit = results[1].wall / _CALLS

    def row(job: str, seconds: float) -> list[str]:
        return [job, f"{1000 * seconds:,.1f} ms", f"{seconds / unit:,.1f}"]

    yield from (row(job, cost.wall / _CALLS) for job, cost in zip(calls, results, strict=True))
    shutil.copy("trec07.joblib", "taught.joblib")
    learning = [f"spamsvm learn {how} -m taught.joblib {files[0]}" for how in ("spam", "ham")]
    yield row("`learn` on the trec07 model", bench.race(*learning)[0].wall)
    for folder, label, count in (("box", "ham", 40_000), ("box/.Junk", "spam", 10_000)):
        write_maildir(folder, variants([p for p in files if p.parent.name == label], count))
    sorting = "spamsvm sort box -m sorting.joblib"
    yield row("First `sort` of a 50,000-message Maildir", bench.cost(sorting).wall)
    yield row("`sort` again, with nothing new", bench.race(sorting)[0].wall)


def lessons(bench: Bench) -> Table:
    first = [(path.parent.name, bare(path)) for path in bench.files("trec07/train")[:2000]]
    for label, data in first:
        spamsvm.learn(label, data, "lessons.joblib")
    at_once = spamsvm.train(**{x: [d for label, d in first if label == x] for x in ("ham", "spam")})
    yield ["The first 2,000 of trec07", "1-AUC on its test set, %"]
    for name, model in (
        ("Taught one at a time", spamsvm.load("lessons.joblib")),
        ("Trained at once", at_once),
    ):
        report = spamsvm.evaluate(ham="trec07/test/ham", spam="trec07/test/spam", model=model)
        yield [name, f"{100 * (1 - report['auc']):.2g}"]
