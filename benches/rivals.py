"""The peers that a case is set beside, and the machine's limits."""

import dataclasses
import functools
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.fft

from harness import HERE, ROOT, RUNS, Peer, Trial, median_seconds, output_of, remove_outputs, time_ours

BUILT = ROOT / "target/peers"
# GNU Radio's bindings come with the system's Python, whichever one runs this.
SYSTEM_PYTHON = "/usr/bin/python3"


@functools.cache
def compiled(name: str, *libraries: str) -> Path:
    BUILT.mkdir(parents=True, exist_ok=True)
    program, source = BUILT / name, HERE / f"peers/{name}.c"
    if not program.exists() or program.stat().st_mtime < max(
        path.stat().st_mtime for path in HERE.glob("peers/*.[ch]")
    ):
        output_of("cc", "-O3", "-march=native", "-ffast-math", "-fopenmp", source, "-o", program, *libraries)
    return program


def c_seconds(program: Path, *arguments: object) -> float:
    return float(output_of(program, *arguments, OMP_PROC_BIND="true"))


def scipy_peer(work: Callable[..., object], goal: float = 1, checked: bool = True) -> Peer:
    """`work` takes the inputs. It runs in this process, with every core for its transforms."""

    def seconds(trial: Trial) -> float:
        with scipy.fft.set_workers(-1):
            if checked:
                trial.check(np.asarray(work(*trial.inputs)))
            return median_seconds(lambda: work(*trial.inputs), before=lambda: Path("theirs").unlink(missing_ok=True))

    return Peer("SciPy", seconds, goal)


def fftw(work: str, length: int, goal: float = 1) -> Peer:
    def seconds(trial: Trial) -> float:
        data, ours = trial.inputs[0], np.load(trial.output, mmap_mode="r")
        data.tofile("in.raw")
        rows = max(data.size, ours.size) // length
        taken = c_seconds(compiled("fftw", "-lfftw3f", "-lm"), work, length, rows, RUNS, BUILT / "wisdom")
        theirs = np.fromfile("out.raw", ours.dtype).reshape(ours.shape)
        trial.check(theirs / length if work in ("ifft", "irfft") else theirs)
        return taken

    return Peer("FFTW", seconds, goal)


@functools.cache
def rustfft_program() -> Path:
    output_of(
        "cargo", "build", "--release", "--manifest-path", HERE / "peers/rustfft/Cargo.toml", "--target-dir", BUILT
    )
    return BUILT / "release/rustfft-peer"


RUSTFFT = Peer("rustfft", lambda trial: float(output_of(rustfft_program(), *trial.inputs[0].shape[::-1], RUNS)))


@functools.cache
def radio_seconds(name: str, samples: int) -> float:
    return float(output_of(SYSTEM_PYTHON, HERE / "peers/radio.py", name, samples).split()[-1])


def gnu_radio(name: str, goal: float = 1, samples: int = 2**24) -> Peer:
    """Timed on `samples` whatever the case's size, so that starting its threads does not count against it."""
    return Peer("GNU Radio", lambda trial: radio_seconds(name, samples) * trial.inputs[0].size / samples, goal)


def ourselves(name: str, goal: float, *flags: str) -> Peer:
    """The same case under other flags."""
    return Peer(name, lambda trial: time_ours(dataclasses.replace(trial.case, flags=flags), trial.inputs).seconds, goal)


@functools.cache
def limit_rate(kind: str, amount: int) -> float:
    return amount / c_seconds(compiled("limits"), kind, amount)


def copy_seconds(size: float) -> float:
    """To copy `size` bytes, at the rate measured for the nearest power of 2."""
    return size / limit_rate("copy", 2 ** max(16, round(math.log2(size))))


def cp_seconds(path: str = "in.npy") -> float:
    return median_seconds(lambda: output_of("cp", path, "out.copy"), before=remove_outputs)


def limit_seconds(trial: Trial, written: int) -> tuple[float, float]:
    """To move the case's inputs and outputs and do nothing else, and to do its flops at the FMA peak."""
    if trial.case.whole_process:
        moving = cp_seconds("in.npy" if trial.inputs else "case.ron")
    else:
        moving = copy_seconds((sum(array.nbytes for array in trial.inputs) + written) / 2)
    return moving, abs(trial.flops) / limit_rate("fma", 10**9)
