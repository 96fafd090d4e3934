#!/usr/bin/env python3
"""Times gedae-run beside its peers and the machine's limits, and lists the worst ratios first.

Build with `cargo build --release` first, or set GEDAE_RUN. docs/performance.md gives the method.
"""

import argparse
import contextlib
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import box_cases
import file_cases
import graph_cases
from harness import BINARY, HERE, ROOT, SIZES, Case, Failure, output_of, save, time_ours
from rivals import limit_seconds

HEADING = (
    f"{'case':32}{'ms':>9}  {'peer':10}{'ms':>9}{'speed-up':>10}{'goal':>6}{'copy, ms':>10}{'FMA, ms':>9}{'× limit':>9}"
)


@dataclass(frozen=True)
class Row:
    case: str
    seconds: float
    limits: tuple[float, float]
    peer: str = ""
    peer_seconds: float = 0
    goal: float = 1

    @property
    def margin(self) -> float:
        return self.peer_seconds / self.seconds / self.goal if self.peer else float("inf")

    def __str__(self) -> str:
        peer = f"{self.peer:10}{self.peer_seconds * 1e3:9.3f}{self.peer_seconds / self.seconds:10.2f}{self.goal:6.3g}"
        copy, arithmetic = self.limits
        limit = f"{copy * 1e3:10.3f}{arithmetic * 1e3:9.3f}{self.seconds / max(self.limits):9.1f}"
        return f"{self.case:32}{self.seconds * 1e3:9.3f}  {peer if self.peer else '':35}{limit}"


def measure(case: Case) -> Iterator[Row]:
    """Takes turns with the peers, and gives a row for the fastest of those that share a goal."""
    inputs, turns = save(case), []
    for _ in range(case.rounds):
        trial = time_ours(case, inputs)
        written = sum(path.stat().st_size for path in Path().glob("out.*"))
        turns.append([trial.seconds, *(peer.seconds(trial) for peer in case.peers)])
    seconds, *theirs = map(statistics.median, zip(*turns, strict=True))
    limits = limit_seconds(trial, written)
    rows = [
        Row(case.name, seconds, limits, peer.name, time, peer.goal)
        for peer, time in zip(case.peers, theirs, strict=True)
    ]
    closest = {row.goal: row for row in sorted(rows, key=lambda row: -row.margin)}
    yield from closest.values() or [Row(case.name, seconds, limits)]


def all_cases(radarsat: Path | None) -> Iterator[Case]:
    yield from graph_cases.headline_cases(radarsat)
    for label, size in SIZES.items():
        for cases in (box_cases.cases, file_cases.cases, graph_cases.shipped_cases):
            yield from cases(label, size)


def untimed(cases: Sequence[Case]) -> set[str]:
    """The boxes and shipped graphs that have no case of their own."""
    graphs = [case.graph for case in cases if case.name.startswith(("box/", "file/"))]
    timed = re.findall(r'": (\w+)\(', "".join(graphs) + (HERE / "graphs/gain.ron").read_text())
    boxes = re.findall(r"^  (\w+) ", output_of(BINARY, "--list"), re.MULTILINE)
    shipped = {f"graph/{path.stem}/large" for path in ROOT.glob("graphs/*.ron")}
    return set(boxes).difference(timed) | shipped.difference(case.name for case in cases)


def run(cases: Sequence[Case], folder: Path | None) -> None:
    rows: list[Row] = []
    failures = []
    with tempfile.TemporaryDirectory(dir=folder) as scratch, contextlib.chdir(scratch):
        for case in cases:
            if sys.stderr.isatty():
                print(f"\r{case.name:40}\r", end="", file=sys.stderr)
            try:
                rows += measure(case)
            except Failure as failure:
                failures.append(f"{case.name} failed: {failure}")
    print(HEADING, *sorted(rows, key=lambda row: row.margin), *failures, sep="\n")
    if short := sum(row.margin < 1 for row in rows) + len(failures):
        sys.exit(f"{short} of {len(rows) + len(failures)} failed or fell short of their goal")


def main() -> None:
    memory = Path("/dev/shm")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", help="regular expressions that choose cases by name, such as race/ or fft.*large"
    )
    parser.add_argument("--list", action="store_true", help="print the cases' names, and time nothing")
    parser.add_argument("--graphs", action="store_true", help="print the cases' graphs and inputs, and time nothing")
    parser.add_argument("--radarsat", type=Path, metavar="FOLDER", help="where the RADARSAT-1 .mat files are")
    parser.add_argument(
        "--folder", type=Path, default=memory if memory.is_dir() else None, help="for the files (default: %(default)s)"
    )
    flags = parser.parse_args()
    if not BINARY.exists():
        parser.error(f"there is no {BINARY}; run `cargo build --release`, or set GEDAE_RUN")

    cases = list(all_cases(flags.radarsat and flags.radarsat.resolve()))
    if missing := untimed(cases):
        sys.exit(f"these have no case: {', '.join(sorted(missing))}")
    cases = [case for case in cases if re.search("|".join(flags.patterns), case.name)]
    if not cases:
        parser.error("no case matches; --list names them")
    if flags.list:
        print(*(case.name for case in cases), sep="\n")
    elif flags.graphs:
        for case in cases:
            print(
                "//", case.name, *(f"{x.dtype}{list(x.shape)}" for x in case.inputs()), *case.flags, case.params or ""
            )
            print(case.graph)
    else:
        run(cases, flags.folder)


if __name__ == "__main__":
    main()
