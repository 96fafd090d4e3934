"""Each box alone, from memory to memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import fft, ndimage, signal

from chains import cis, fm_demod, frames, lowpass, mix, power, ring_mean, taper
from harness import HERE, Array, Case, Peer, chain, noise
from rivals import RUSTFFT, fftw, gnu_radio, scipy_peer

Data = Callable[[int], Sequence[Array]]
SECOND = 'read(path: "y.npy")'


def complexes(*token: int, inputs: int = 1) -> Data:
    return lambda size: [noise(size, *token, seed=seed) for seed in range(inputs)]


def reals(*token: int, inputs: int = 1) -> Data:
    return lambda size: [noise(size, *token, real=True, seed=seed) for seed in range(inputs)]


def powers(*token: int) -> Data:
    return lambda size: [power(noise(size, *token))]


def ticks(size: int) -> Sequence[Array]:
    """A length with no data, for a generator."""
    return [np.empty((size, 0))]


@dataclass(frozen=True)
class Box:
    """`boxes` are joined by arrows, and `{size}` in them is the count of elements."""

    name: str
    boxes: str
    data: Data
    numpy: Callable[..., object]
    peers: Sequence[Peer] = ()
    ports: dict[str, str] = field(default_factory=dict)
    checked: bool = True  # whether `numpy` gives the same values


def binary(name: str, data: Data, numpy: Callable[..., object]) -> Box:
    return Box(name, f"{name}()", data, numpy, ports={"y": SECOND})


def view(name: str, arguments: str, data: Data, numpy: Callable[[Array], Array]) -> Box:
    """By itself such a box moves nothing, so it is timed with one that reads it."""
    return Box(name, f"{name}({arguments}) -> conjugate()", data, lambda x: numpy(x).conj())


def fir(name: str, data: Data, design: str, taps: Array, *peers: Peer, up: int = 1, down: int = 1) -> Box:
    def numpy(x: Array) -> Array:
        if up == down == 1:
            return signal.oaconvolve(x, taps.reshape(-1, *[1] * (x.ndim - 1)), axes=0)[: len(x)]
        return signal.upfirdn(taps, x, up, down)[: -(-len(x) * up // down)]

    return Box(name, f"fir(up: {up}, down: {down})", data, numpy, peers, {"taps": design})


def iir(name: str, data: Data) -> Box:
    numpy = partial(signal.sosfilt, signal.butter(6, 0.1, fs=1, output="sos").astype(np.float32), axis=0)
    return Box(name, "iir()", data, numpy, ports={"sections": "butterworth(order: 6, cutoff: 0.1)"})


def convolve(name: str, data: Data, length: int, method: Callable[[Array, Array], Array]) -> Box:
    taps = lowpass(length, 0.1)
    return Box(
        name, "convolve()", data, lambda x: method(x, taps), ports={"taps": f"lowpass(length: {length}, cutoff: 0.1)"}
    )


def transform(length: int) -> Box:
    return Box(f"fft-{length}", "fft()", complexes(length), fft.fft, [fftw("fft", length), RUSTFFT])


def along_rows(name: str, data: Data, numpy: Callable[..., object]) -> Box:
    return Box(name, f"{name.split('-')[0]}()", data, partial(numpy, axis=-1))


def interpolate(x: Array) -> Array:
    at = np.arange(x.shape[1]) * 0.97 + 0.3
    below, part = at.astype(int), (at % 1).astype(np.float32)
    return x[:, below] * (1 - part) + x[:, below + 1] * part


def overlap_add(x: Array) -> Array:
    halves = np.zeros((len(x) + 1, x.shape[1] // 2), x.dtype)
    halves[:-1] = x[:, : halves.shape[1]]
    halves[1:] += x[:, halves.shape[1] :]
    return halves.ravel()


def agc(x: Array) -> Array:
    return x / np.sqrt(signal.lfilter([0.001], [1, -0.999], power(x)))


ROW, REAL_ROW, MATRIX = complexes(1000), reals(1000), complexes(300, 500)
POSITIONS = {"at": 'constant(shape: [1000], value: "=col * 0.97 + 0.3")'}
WEIGHTS = cis(0.1 * np.outer(np.arange(24), np.arange(37)))
TRAINING = np.r_[np.ones(8), np.zeros(5), np.ones(8)][None]

BOXES = [
    Box(
        "signal",
        'signal(count: {size}, value: "=cis(1e-7 * tick^2)")',
        ticks,
        lambda x: cis(1e-7 * np.arange(len(x)) ** 2),
    ),
    Box(
        "noise",
        "noise(count: {size})",
        ticks,
        lambda x: np.random.default_rng().standard_normal(2 * len(x), np.float32),
        checked=False,
    ),
    Box(
        "constant",
        "multiply()",
        ROW,
        lambda x: x * cis(0.01 * np.arange(1000)),
        ports={"y": 'constant(shape: [1000], value: "=cis(0.01 * col)")'},
    ),
    Box("graph", f'graph(path: "{HERE / "graphs/gain.ron"}")', complexes(), lambda x: 3 * x),
    *(binary(name, complexes(inputs=2), getattr(np, name)) for name in ("add", "subtract", "multiply", "divide")),
    binary("complex", reals(inputs=2), lambda x, y: np.stack([x, y], -1).view(np.complex64)[:, 0]),
    Box("conjugate", "conjugate()", complexes(), np.conj),
    Box("real", "real()", complexes(), lambda x: x.real.copy()),
    Box("imag", "imag()", complexes(3), lambda x: x.imag.copy()),
    Box("magnitude", "magnitude()", complexes(), abs, [gnu_radio("magnitude")]),
    Box("power", "power()", complexes(), power, [gnu_radio("power")]),
    Box("phase", "phase()", complexes(), np.angle),
    Box("scale", "scale(by: 3)", REAL_ROW, lambda x: 3 * x),
    Box("decibels", "decibels()", powers(), lambda x: 10 * np.log10(x), [gnu_radio("decibels")]),
    Box("formula", 'formula(value: "=exp(-x^2) * sin(3 * x)")', reals(), lambda x: np.exp(-(x**2)) * np.sin(3 * x)),
    *map(transform, [*(2**bits for bits in range(6, 17)), 12, 360, 1000, 1001, 1009, 6000, 10000, 100000]),
    Box("fft-one-row", "fft()", lambda size: [noise(1, 2 ** (size.bit_length() - 1))], fft.fft, [RUSTFFT]),
    Box("fft-columns", "fft(axis: 0)", MATRIX, partial(fft.fft, axis=1)),
    Box("ifft", "ifft()", complexes(1536), fft.ifft, [fftw("ifft", 1536), RUSTFFT]),
    *(Box(f"rfft-{n}", "rfft()", reals(n), fft.rfft, [fftw("rfft", n)]) for n in (1000, 4096)),
    *(Box(f"irfft-{n}", "irfft()", complexes(n // 2 + 1), fft.irfft, [fftw("irfft", n)]) for n in (1000, 4096)),
    Box("fft_shift", "fft_shift()", ROW, partial(fft.fftshift, axes=1)),
    Box("ifft_shift", "ifft_shift(axis: 0)", MATRIX, partial(fft.ifftshift, axes=1)),
    Box("window", "window()", ROW, lambda x: x * taper("hann", 1000)),
    Box(
        "matmul",
        "matmul()",
        complexes(24),
        lambda x: x @ WEIGHTS,
        ports={"y": 'constant(shape: [24, 37], value: "=cis(0.1 * row * col)")'},
    ),
    Box("matmul-streams", "matmul()", complexes(30, 30, inputs=2), np.matmul, ports={"y": SECOND}),
    Box("interpolate-2", "interpolate(taps: 2)", ROW, interpolate, ports=POSITIONS),
    Box("interpolate-8", "interpolate()", ROW, interpolate, ports=POSITIONS, checked=False),
    fir(
        "fir-short", complexes(), "highpass(length: 15, cutoff: 0.1)", lowpass(15, 0.1, passes=False), gnu_radio("fir")
    ),
    fir("fir-long", complexes(), "lowpass(length: 1501, cutoff: 0.1)", lowpass(1501, 0.1), gnu_radio("fir-long")),
    fir(
        "fir-real",
        reals(),
        "bandpass(length: 301, low: 0.1, high: 0.2)",
        lowpass(301, [0.1, 0.2], passes=False),
        gnu_radio("fir-real"),
    ),
    fir("fir-channels", reals(6), "bandstop(length: 151, low: 0.1, high: 0.2)", lowpass(151, [0.1, 0.2])),
    fir("fir-down", complexes(), "lowpass(length: 85, cutoff: 0.06)", lowpass(85, 0.06), gnu_radio("fir-down"), down=7),
    fir("fir-up", reals(), "lowpass(length: 49, cutoff: 0.15)", lowpass(49, 0.15), up=3),
    iir("iir", reals()),
    iir("iir-channels", complexes(50)),
    Box(
        "resample",
        "resample(up: 3, down: 7)",
        complexes(),
        partial(signal.resample_poly, up=3, down=7),
        [gnu_radio("resample")],
    ),
    convolve("convolve-short", REAL_ROW, 9, partial(ndimage.convolve1d, mode="constant")),
    convolve("convolve-long", ROW, 201, lambda x, taps: signal.fftconvolve(x, taps[None], "same", axes=1)),
    convolve("convolve-real", REAL_ROW, 201, lambda x, taps: signal.fftconvolve(x, taps[None], "same", axes=1)),
    along_rows("sum", ROW, np.sum),
    along_rows("sum-short", reals(5), np.sum),
    along_rows("mean", reals(100000), np.mean),
    along_rows("max", REAL_ROW, np.max),
    Box("min", "min(axis: 0)", reals(300, 500), partial(np.min, axis=1)),
    along_rows("argmax", REAL_ROW, np.argmax),
    along_rows("median", reals(1001), np.median),
    along_rows("cumsum", REAL_ROW, np.cumsum),
    Box("cumsum-time", "cumsum()", reals(), partial(np.cumsum, dtype=np.float64)),
    Box("unwrap", "unwrap()", lambda size: [np.angle(cis(np.arange(size) * 0.3))], np.unwrap, checked=False),
    Box("cfar", "cfar(guard: 2, train: 8)", powers(1000), lambda x: ring_mean(x, [2], [8])),
    Box(
        "cfar-ordered",
        'cfar(guard: 2, train: 8, kind: "ordered", wrap: true)',
        powers(1000),
        lambda x: ndimage.rank_filter(x, 11, footprint=TRAINING, mode="wrap"),
    ),
    Box("cfar_2d", "cfar_2d(guard: [2, 2], train: [4, 6])", powers(100, 300), lambda x: ring_mean(x, [2, 2], [4, 6])),
    Box("peaks", "peaks(axes: [0, 1])", powers(100, 300), lambda x: x == ndimage.maximum_filter(x, (1, 3, 3))),
    Box("corner_turn", "corner_turn()", MATRIX, lambda x: x.swapaxes(1, 2).copy()),
    Box("permute", "permute(axes: [2, 0, 1])", reals(30, 50, 7), lambda x: x.transpose(0, 3, 1, 2).copy()),
    view("reshape", "shape: [40, 25]", ROW, lambda x: x.reshape(-1, 40, 25)),
    Box("slice", "slice(start: 5, stop: -5)", ROW, lambda x: x[:, 5:-5].copy()),
    Box("slice-step", "slice(step: -3)", ROW, lambda x: x[:, ::-3].copy()),
    Box("pad", "pad(length: 1100, before: 30)", ROW, lambda x: np.pad(x, [(0, 0), (30, 70)])),
    binary("concat", complexes(500, inputs=2), lambda x, y: np.concatenate([x, y], 1)),
    Box("roll", "roll(shift: 77)", ROW, partial(np.roll, shift=77, axis=1)),
    view("delay", "count: 5", complexes(), lambda x: np.pad(x[:-5], (5, 0))),
    view("head", "count: {size}", complexes(), lambda x: x),
    view("skip", "count: 5", complexes(), lambda x: x[5:]),
    Box("decimate", "decimate(factor: 3)", complexes(), lambda x: x[::3].copy()),
    Box("repeat", "repeat(count: 3)", reals(), partial(np.repeat, repeats=3)),
    view("stack", 'count: 1000, hop: 750, tail: "drop"', complexes(), lambda x: frames(x, 1000, 750)),
    view("split", "", ROW, np.ravel),
    Box("overlap_add", "overlap_add(hop: 500)", ROW, overlap_add),
    Box(
        "average",
        "average(count: 50)",
        lambda size: [noise(size, 50, 100).reshape(-1, 100)],
        lambda x: x.reshape(-1, 50, 100).mean(1),
    ),
    Box("hold", "average() -> hold()", powers(100), lambda x: x.mean(0, keepdims=True)),
    Box("mix", "mix(frequency: 0.0123)", complexes(), lambda x: mix(x, 0.0123), [gnu_radio("mix")]),
    Box("fm_demod", "fm_demod()", complexes(), fm_demod, [gnu_radio("fm_demod")]),
    Box("agc", "agc()", complexes(), agc, [gnu_radio("agc")], checked=False),
]


def cases(label: str, size: int) -> Iterator[Case]:
    for box in BOXES:
        boxes = box.boxes.replace("{size}", str(size)).split(" -> ")
        source = [] if box.data is ticks else ['read(path: "in.npy")']
        graph = chain(*source, *boxes, 'write(path: "out.npy")', **box.ports)
        peers = [*box.peers, scipy_peer(box.numpy, checked=box.checked)]
        yield Case(f"box/{box.name}/{label}", graph, partial(box.data, size), peers)
