"""What a case is, and how gedae-run is timed on one. Everything happens in the working directory."""

import functools
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BINARY = Path(os.environ.get("GEDAE_RUN", ROOT / "target/release/gedae-run")).resolve()
# Elements of input. The small size stays in the caches, and the large does not.
SIZES = {"small": 200_003, "large": 6_000_011}
RUNS = 11

Array = npt.NDArray[Any]


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    """One timing of gedae-run, with what a peer needs to do the same work and to check the result."""

    case: "Case"
    inputs: Sequence[Array]
    seconds: float
    flops: float
    output: Path

    def check(self, theirs: Array) -> None:
        ours = np.load(self.output)
        if ours.shape != theirs.shape:
            raise Failure(f"our shape is {ours.shape}, and the peer's {theirs.shape}")
        error = np.sqrt(np.mean(abs(ours - theirs) ** 2) / np.mean(abs(ours) ** 2))
        if not error <= self.case.tolerance:
            raise Failure(f"our values differ from the peer's by {error:.1e}")


@dataclass(frozen=True)
class Peer:
    name: str
    seconds: Callable[[Trial], float]
    goal: float = 1  # the least that its time over ours should be


@dataclass(frozen=True)
class Case:
    name: str
    graph: str
    inputs: Callable[[], Sequence[Array]]  # saved as in.npy and y.npy
    peers: Sequence[Peer]
    params: Mapping[str, object] = field(default_factory=dict)
    flags: Sequence[str] = ()
    prepare: Callable[[Array], object] | None = None  # writes the first input in another format
    whole_process: bool = False
    rounds: int = 1
    tolerance: float = 1e-4


def chain(*boxes: str, **ports: str) -> str:
    """A graph of `boxes` in a row. Each of `ports` is a box that feeds the last but one."""
    named = {f"box{index}": text for index, text in enumerate(boxes)}
    wires = [" -> ".join(named), *(f"{port} -> box{len(boxes) - 2}.{port}" for port in ports)]
    lines = "".join(f'        "{name}": {text},\n' for name, text in (named | ports).items())
    return f"Graph(\n    version: 1,\n    boxes: {{\n{lines}    }},\n    wires: {json.dumps(wires)},\n)\n"


@functools.cache
def gaussian(seed: int) -> Array:
    return np.random.default_rng(seed).standard_normal(2**20 + 7, dtype=np.float32)


def noise(elements: int, *token: int, real: bool = False, seed: int = 0) -> Array:
    """As many whole tokens as `elements` make, and at least one."""
    shape = (max(1, elements // int(np.prod(token))), *token)
    if real:
        return np.resize(gaussian(seed), shape)
    return np.resize(gaussian(seed), (*shape, 2)).view(np.complex64)[..., 0]


def median_seconds(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    """Of `RUNS` runs, or as many as a third of a second allows."""
    times: list[float] = []
    while len(times) < RUNS and sum(times) < 0.33:
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def output_of(*command: object, **environment: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{Path(words[0]).name} ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def remove_outputs() -> None:
    for path in Path().glob("out.*"):
        path.unlink()


def save(case: Case) -> Sequence[Array]:
    inputs = case.inputs()
    for name, array in zip(["in.npy", "y.npy"], inputs, strict=False):
        np.save(name, array)
    if case.prepare:
        case.prepare(inputs[0])
    return inputs


def time_ours(case: Case, inputs: Sequence[Array]) -> Trial:
    Path("case.ron").write_text(case.graph)
    settings = [f"--set={name}={value}" for name, value in case.params.items()]
    command = [BINARY, "case.ron", *settings, *case.flags, "--quiet", "--report", "report.json"]
    time.sleep(0.03)  # BLAS threads spin for a while after a peer's last call
    if case.whole_process:
        by_clock = median_seconds(lambda: output_of(*command), before=remove_outputs)
    else:
        remove_outputs()
        output_of(*command, "--bench", RUNS)
    report = json.loads(Path("report.json").read_text())
    return Trial(case, inputs, by_clock if case.whole_process else report["seconds"], report["flops"], Path("out.npy"))
