"""python -m benchmarks [--write] [PART...]: prints each table; --write puts it into the docs."""

import re
import sys
import tempfile
from pathlib import Path

from benchmarks import accuracy, delivery, speed
from benchmarks.bench import ROOT, Bench

PARTS = {
    "accuracy": accuracy.against_bogofilter,
    "robustness": accuracy.robustness,
    "speed": speed.against_peers,
    "commands": speed.every_command,
    "scale": speed.scale,
    "delivery": delivery.costs,
    "lessons": delivery.lessons,
}


def main(arguments: list[str]) -> None:
    page = ROOT / "docs/benchmarks.md"
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for name in [name for name in arguments if name != "--write"] or PARTS:
            header, *rows = PARTS[name](bench)
            lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
            table = "\n".join(lines)
            print(f"\n{name}\n\n{table}", flush=True)
            if "--write" in arguments:
                slot = rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
                page.write_text(re.sub(slot, f"\n{table}\n\n", page.read_text(), count=1))


main(sys.argv[1:])
