"""Run every benchmark, or those named: `python tests/benchmarks start fits`."""

import compileall
import sys
from importlib import import_module
from pathlib import Path

# Without its bytecode a package imports several times slower, which no user's install would.
for package in ("derive", "numeric"):
    compileall.compile_dir(Path(import_module(package).__path__[0]), quiet=1)

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
print("| work | measured | target | met |\n| --- | --- | --- | --- |")
for name in names:
    for figure in import_module(f"bench_{name}").measure():
        target = f"at {'most' if figure.at_most else 'least'} {figure.target:g}"
        print(
            f"| {figure.work} | {figure.measured:.3g} {figure.unit} | {target} | {'yes' if figure.met else 'no'} |",
            flush=True,
        )
