"""The shipped graphs on noise, and the figures that the project is judged by."""

import functools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import scipy.io.wavfile

import chains
from harness import HERE, ROOT, Array, Case, Peer, Trial, chain, median_seconds, noise, output_of, save, time_ours
from rivals import copy_seconds, cp_seconds, fftw, gnu_radio, ourselves, scipy_peer

SAMPLES = 2**24
FILES = {"input": "in.npy", "output": "out.npy"}
SAR_SIZES = [(256, 1024), (1024, 4096), (384, 1536), (500, 2000), (240, 3000), (640, 1280), (729, 2187), (420, 1680)]


def shipped(name: str) -> str:
    return (ROOT / f"graphs/{name}.ron").read_text()


def shipped_cases(label: str, size: int) -> Iterator[Case]:
    """SciPy does the same kind and amount of work; the graphs' own tests check their values."""

    def case(name: str, peer: Callable[[Array], object], token: list[int], **params: object) -> Case:
        files = FILES | params
        return Case(
            f"graph/{name}/{label}",
            shipped(name),
            lambda: [noise(size, *token)],
            [scipy_peer(peer, checked=False)],
            files,
        )

    lines = size // 1200
    yield case("sar", chains.sar, [300, 600], pulses=300)
    yield case("sar_hpec2007", chains.sar, [96, 2048], pulses=96)
    yield case("sar_range_doppler", chains.sar_range_doppler, [1200], lines=lines, cells=1200)
    yield case("fmcw", chains.fmcw, [96, 6, 200], chirps=96, samples=200, output="out.csv")
    yield case("beamformer", chains.beamformer, [12], elements=12)
    yield case("spectrogram", chains.spectrogram, [])
    yield case("fm_receiver", chains.fm_receiver, [], output="out.wav")
    yield case("channelizer", chains.channelizer, [])
    yield Case(
        f"graph/resampler/{label}",
        shipped("resampler"),
        lambda: [noise(size, 2, real=True)],
        [scipy_peer(chains.resampler, checked=False)],
        FILES | {"input": "in.wav"},
        prepare=lambda x: scipy.io.wavfile.write("in.wav", 44100, x),
    )
    side = scipy.fft.next_fast_len(int(size**0.5))
    cells = side * 3 // 4
    yield Case(
        f"graph/chirp_scaling/{label}",
        shipped("chirp_scaling"),
        lambda: [noise(side * cells, cells)],
        [scipy_peer(lambda x: chains.chirp_scaling(x, side)[None])],
        {"first": "in0.mat", "second": "in1.mat", "output": "out.npy", "lines": side, "cells": cells, "n": side},
        prepare=lambda x: [
            scipy.io.savemat(f"in{i}.mat", {"data": half}) for i, half in enumerate(np.array_split(x, 2))
        ],
    )


def race(name: str, graph: str, token: list[int], *peers: Peer, rounds: int = 3, **options: Any) -> Case:
    text = (HERE / f"graphs/{graph}.ron").read_text()
    return Case(name, text, lambda: [noise(SAMPLES, *token)], peers, rounds=rounds, **options)


@functools.cache
def benchmark_flops_a_second() -> float:
    case = race("sar", "sar", [512, 2048])
    trial = time_ours(case, save(case))
    return trial.flops / trial.seconds


def radarsat(folder: Path) -> Case:
    def numpy(trial: Trial) -> float:
        seconds = median_seconds(lambda: output_of(sys.executable, HERE / "chains.py", folder))
        trial.check(np.load("theirs.npy")[None])
        return seconds

    params = {name: folder / file for name, file in chains.RADARSAT.items()} | {"output": Path("out.npy")}
    return Case(
        "race/radarsat", shipped("chirp_scaling"), list, [Peer("SciPy", numpy, 5)], params, whole_process=True, rounds=3
    )


def headline_cases(radarsat_folder: Path | None) -> Iterator[Case]:
    frame, radio = [512, 2048], partial(gnu_radio, samples=4 * SAMPLES)
    yield race("race/sar", "sar", frame, fftw("sar", 2048, 2), radio("sar", 10))
    yield race("race/spectrogram", "spectrogram", [], fftw("spectrogram", 1024, 1.5), radio("spectrogram", 8))
    yield race("race/fir", "fir", [], radio("fir", 4))
    yield race("race/fm", "fm", [], radio("fm", 6))
    yield race("race/range_doppler", "range_doppler", [128, 8, 256], scipy_peer(chains.range_doppler, 8))
    if radarsat_folder:
        yield radarsat(radarsat_folder)

    yield race("sar/avx2", "sar", frame, fftw("sar", 2048), flags=["--simd", "avx2"])
    yield race("sar/2-spes", "sar", frame, ourselves("1 SPE", 1.8, "--spes", "1"), flags=["--spes", "2"])
    yield race("sar/file-to-file", "sar", frame, Peer("cp", lambda _: cp_seconds(), 1 / 1.5), whole_process=True)
    pace = Peer("512×2048", lambda trial: trial.flops / benchmark_flops_a_second(), 0.6)
    for pulses, bins in SAR_SIZES:
        yield race(f"sar/{pulses}x{bins}", "sar", [pulses, bins], pace, params={"pulses": pulses}, rounds=1)

    steps = ["scale(by: 0.9)", "conjugate()", 'formula(value: "=x + 0.5")', 'scale(by: "=cis(1)")'] * 5
    copy = Peer("copy", lambda trial: copy_seconds(trial.inputs[0].nbytes), 1 / 1.5)
    yield Case(
        "chain/20-boxes",
        chain('read(path: "in.npy")', *steps, 'write(path: "out.npy")'),
        lambda: [noise(SAMPLES)],
        [copy],
        rounds=3,
    )
    small = chain("noise(shape: [256], count: 16)", "window()", "fft()", "power()", 'write(path: "out.npy")')
    yield Case("start/small-graph", small, list, [Peer("20 ms", lambda _: 0.02)], whole_process=True)
