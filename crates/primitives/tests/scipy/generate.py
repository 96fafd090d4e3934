"""Writes cases.jsonl: what NumPy and SciPy give for each box. Run it after adding a case."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, signal

SAMPLES = 12
lines: list[str] = []


class Input:
    """`[T, ...token]` of the pattern that main.rs makes too. A constant has no T."""

    def __init__(self, *shape: int, complex: bool = False, constant: bool = False, seed: int = 0, scale: float = 1):
        self.spec = {"shape": shape, "complex": complex, "constant": constant, "seed": seed, "scale": scale}
        index = np.arange(int(np.prod(shape)) * (1 + complex))
        scalars = (((index * index * 7919 + index * 104729 + seed * 1299709) % 65521) / 32768 - 1) * scale
        self.array = (scalars.view(np.complex128) if complex else scalars).reshape(shape)


def real(*shape: int, **options: Any) -> Input:
    return Input(*shape, **options)


def cplx(*shape: int, **options: Any) -> Input:
    return Input(*shape, complex=True, **options)


def case(box: str, expected: Callable, inputs: dict[str, Input], **arguments: object) -> None:
    """Keeps the result's shape, a spread of its values, and a weighted sum of them all."""
    result = np.asarray(expected(*[each.array for each in inputs.values()])) * 1.0
    scalars = np.ascontiguousarray(result).reshape(-1).view(float)
    places = np.unique(np.linspace(0, len(scalars) - 1, min(SAMPLES, len(scalars))).astype(int))
    line: dict[str, object] = {
        "box": box,
        "arguments": arguments,
        "inputs": {port: each.spec for port, each in inputs.items()},
    }
    line |= {"shape": result.shape, "complex": bool(np.iscomplexobj(result))}
    line |= {"values": [[int(place), float(f"{scalars[place]:.12g}")] for place in places]}
    line |= {"sum": float(f"{scalars @ np.cos(np.arange(len(scalars))):.12g}")}
    lines.append(json.dumps(line, separators=(",", ":")))


def one(box: str, expected: Callable, x: Input, **arguments: object) -> None:
    case(box, expected, {"x": x}, **arguments)


def arithmetic() -> None:
    pairs: dict[str, Callable] = {"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "divide": np.divide}
    for box, function in (pairs | {"complex": lambda x, y: x + 1j * y}).items():
        case(box, function, {"x": real(3, 2, 5), "y": real(3, 2, 1, seed=1)})
        case(box, function, {"x": real(3, 2, 5), "y": cplx(5, constant=True, seed=1)})
        case(box, function, {"x": cplx(5, constant=True), "y": cplx(3, 2, 5, seed=1)})
    singles: dict[str, Callable] = {
        "conjugate": np.conj,
        "real": np.real,
        "imag": np.imag,
        "magnitude": np.abs,
        "phase": np.angle,
    }
    for box, function in (singles | {"power": lambda x: abs(x) ** 2}).items():
        one(box, function, real(3, 4))
        one(box, function, cplx(3, 4))
    one("scale", lambda x: x * (2 - 3j), real(3, 4), by="=2 - 3j")
    one("decibels", lambda x: 10 * np.log10(np.maximum(x, 0.1)), real(3, 9), floor=-10)


def formulas() -> None:
    for name in ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "sinc", "round"]:
        one("formula", getattr(np, name), real(9), value=f"={name}(x)")
        one("formula", getattr(np, name), cplx(9, scale=2), value=f"={name}(x)")
    for name in ["log", "log2", "log10", "sqrt"]:
        one("formula", lambda x, name=name: getattr(np, name)(abs(x)), real(9), value=f"={name}(abs(x))")
        one("formula", getattr(np, name), cplx(9), value=f"={name}(x)")
    for text, function in {
        "floor(4 * x) + 10 * ceil(4 * x)": lambda x: np.floor(4 * x) + 10 * np.ceil(4 * x),
        "x % 0.3 + x % -0.4": lambda x: x % 0.3 + x % -0.4,
        "min(x, 0.1) + max(x, 0) + atan2(x, -0.5)": lambda x: np.minimum(x, 0.1) + x.clip(0) + np.arctan2(x, -0.5),
        "if(x >= 0, 2j, x^-3)": lambda x: np.where(x >= 0, 2j, x**-3.0),
        "2^x + (x != 0) + (x > 0)": lambda x: 2**x + 1 + (x > 0),
        "x + fftfreq(col, cols) * tick": lambda x: x + np.fft.fftfreq(7) * np.arange(3)[:, None],
    }.items():
        one("formula", function, real(3, 7), value=f"={text}")
    one("formula", lambda x: x**2.5 + x**x + x**7 + np.exp(1j * x), cplx(9), value="=x^2.5 + x^x + x^7 + cis(x)")
    one("formula", lambda x: x[:, None] * np.arange(2)[:, None], real(3, 4), value="=x * row", shape=[2, 1])
    tick, page, row, col = np.indices((3, 2, 4, 5))
    value = "=tick + page / pages + 10 * row / rows + 100 * col"
    case("signal", lambda: tick + page / 2 + 2.5 * row + 100 * col, {}, value=value, shape=[2, 4, 5], count=3)
    case("constant", lambda: [[1, 2j], [3, 4]], {}, value=[[1, "=2j"], [3, 4]])
    case("constant", lambda: np.full((2, 3), 7), {}, value=7, shape=[2, 3])


def transforms() -> None:
    # Direct, by a chirp, folded in two, and by a chirp that is folded in two.
    for length in [1, 12, 17, 211, 9000, 33013, 36000]:
        one("fft", np.fft.fft, cplx(1, length))
        one("ifft", lambda x: np.fft.ifft(x, axis=1), real(1, length, 2), axis=0)
    one("fft", lambda x: np.fft.fft(x, axis=2), cplx(1, 2, 8960, 1, 2), axis=1)
    one("fft", np.fft.fft, real(17, constant=True))
    for length in [8, 9]:
        one("rfft", np.fft.rfft, real(2, length))
        one("fft_shift", lambda x: np.fft.fftshift(x, 1), real(2, length, 2), axis=0)
        one("ifft_shift", lambda x: np.fft.ifftshift(x, 1), real(2, length))
        one("irfft", lambda x, n=length: np.fft.irfft(x, n), cplx(2, 7), length=length)
        one("irfft", lambda x, n=length: np.fft.irfft(x, n), cplx(2, 3), length=length)
    one("irfft", np.fft.irfft, cplx(2, 5))
    for kind in ["hann", "hamming", "blackman", "blackmanharris", "flattop", "taylor", "kaiser", "rectangular"]:
        spec = {"kaiser": (kind, 8.6), "taylor": (kind, 4, 30)}.get(kind, kind)
        for periodic in [False, True]:
            taper = signal.get_window(spec, 10, periodic)[:, None]
            one("window", lambda x, taper=taper: x * taper, cplx(2, 10, 3), kind=kind, periodic=periodic, axis=0)
    one("window", lambda x: x * signal.windows.taylor(33, 7, 45), real(1, 33), kind="taylor", nbar=7, sll=45)
    one("window", lambda x: x, real(2, 1))


def lanczos(x: np.ndarray, at: np.ndarray, half: int) -> np.ndarray:
    index = np.floor(at)[:, None] + np.arange(1 - half, half + 1)
    weights = np.sinc(at[:, None] - index) * np.sinc((at[:, None] - index) / half)
    return (np.pad(x, 50)[index.astype(int) + 50] * weights).sum(1) / weights.sum(1)


def linear() -> None:
    shapes = [((4,), (4,)), ((3, 4), (4,)), ((4,), (4, 5)), ((3, 20), (20, 5)), ((2, 1, 3, 4), (2, 4, 5))]
    for left, right in [*shapes, ((4,), (2, 4, 5)), ((2, 3, 4), (4,))]:
        streams = {"x": cplx(2, *left), "y": real(2, *right, seed=1)}
        case("matmul", lambda x, y: [a @ b for a, b in zip(x, y, strict=True)], streams)
        case("matmul", lambda x, y: [a @ y for a in x], {"x": real(2, *left), "y": cplx(*right, constant=True)})
        case("matmul", lambda x, y: [x @ b for b in y], {"x": real(*left, constant=True), "y": cplx(2, *right)})
    for make in [real, cplx]:
        case("matmul", np.matmul, {"x": make(2, 3, 7, 11), "y": make(2, 1, 11, 19, seed=1)})
    inputs = {"x": cplx(2, 9), "at": real(2, 14, seed=1, scale=12)}
    straight = lambda x, at: np.interp(at, np.arange(-1, 10), np.pad(x, 1))
    case("interpolate", lambda x, at: list(map(straight, x, at)), inputs, taps=2)
    case("interpolate", lambda x, at: [lanczos(a, b, 4) for a, b in zip(x, at, strict=True)], inputs)
    inputs = {"x": real(2, 9, 3), "at": real(5, constant=True, scale=8)}
    case("interpolate", lambda x, at: np.apply_along_axis(lanczos, 1, x, at, 2), inputs, taps=4, axis=0)


def filters() -> None:
    for x, taps, up, down in [
        (real(20), real(5, constant=True), 1, 1),
        (cplx(21, 2), real(7, constant=True), 3, 2),
        (real(20), cplx(4, constant=True), 1, 3),
        (cplx(1500), real(64, constant=True), 1, 1),
        (cplx(7), real(501, constant=True), 1, 1),
        (real(1100, 2, 3), cplx(101, constant=True), 1, 3),
        (real(1100), real(97, constant=True), 1, 1),
        (real(4000, 3), real(201, constant=True), 1, 2),
    ]:
        count = -(-len(x.array) * up // down)
        filtered = signal.upfirdn(taps.array, x.array, up, down, axis=0)[:count]
        case("fir", lambda *_, y=filtered: y, {"x": x, "taps": taps}, up=up, down=down)
    for mode in ["same", "full", "valid"]:
        for length, count in [(9, 4), (9, 5), (3, 8), (300, 40), (40, 300)]:
            if mode != "valid" or count <= length:
                inputs = {"x": cplx(2, length, 2), "taps": real(count, constant=True, seed=1)}
                convolved = np.apply_along_axis(signal.convolve, 1, inputs["x"].array, inputs["taps"].array, mode)
                case("convolve", lambda *_, y=convolved: y, inputs, mode=mode, axis=0)
    inputs = {"x": cplx(12, 2), "sections": real(2, 6, constant=True, seed=3)}
    case("iir", lambda x, sos: signal.sosfilt(sos / sos[:, 3:4], x, axis=0), inputs)
    for up, down in [(3, 2), (2, 6), (160, 147), (4, 4)]:
        one("resample", lambda x, up=up, down=down: signal.resample_poly(x, up, down), cplx(50, 2), up=up, down=down)


def designs() -> None:
    case("lowpass", lambda: 3 * signal.firwin(24, 0.12, fs=1), {}, length=24, cutoff=0.12, gain=3)
    case("lowpass", lambda: signal.firwin(1, 0.12, fs=1), {}, length=1, cutoff=0.12)
    kaiser = signal.firwin(31, 0.2, fs=1, window=("kaiser", 6), pass_zero=False)
    case("highpass", lambda: kaiser, {}, length=31, cutoff=0.2, window="kaiser", beta=6)
    for kind, length in [("bandpass", 30), ("bandstop", 31)]:
        taps = signal.firwin(length, [0.1, 0.3], fs=1, pass_zero=kind)
        case(kind, lambda taps=taps: taps, {}, length=length, low=0.1, high=0.3)
    # Sections may be paired in many ways, so main.rs puts these through `iir`.
    for kind, cutoff in [("lowpass", 0.1), ("highpass", 0.3), ("bandpass", [0.02, 0.4]), ("bandstop", [0.1, 0.15])]:
        for order in [1, 4, 5]:
            sos = signal.butter(order, cutoff, kind, fs=1, output="sos")
            one(
                "butterworth",
                lambda x, sos=sos: signal.sosfilt(sos, x),
                real(40),
                order=order,
                cutoff=cutoff,
                kind=kind,
            )


def statistics() -> None:
    for box in ["sum", "mean", "max", "min", "argmax", "median"]:
        for length in [1, 6, 17, 5001]:
            one(box, lambda x, box=box: getattr(np, box)(x, 1), real(2, length, 2), axis=0)
    one("argmax", lambda x: x.argmax(-1), real(2, 3, 5001))
    one("mean", lambda x: x.mean(-1), cplx(2, 3, 40))
    one("sum", lambda x: x.sum(0), cplx(3, 4, constant=True), axis=0)
    one("cumsum", lambda x: x.cumsum(1), cplx(2, 5, 3), axis=0)
    one("cumsum", lambda x: x.cumsum(0), real(9, 2), time=True)
    one("unwrap", np.unwrap, real(30, scale=9))
    one("unwrap", lambda x: np.unwrap(x, period=0.5), real(2, 30), period=0.5)


def noise_level(x: np.ndarray, guard: tuple, train: tuple, wrap: tuple, quantile: float | None = None) -> np.ndarray:
    """Over the last two axes of one token."""
    ring = np.ones([2 * (g + t) + 1 for g, t in zip(guard, train, strict=True)], bool)
    ring[tuple(slice(t, t + 2 * g + 1) for g, t in zip(guard, train, strict=True))] = False

    def level(cells: np.ndarray) -> float:
        cells = cells[~np.isnan(cells)]
        return cells.mean() if quantile is None else np.quantile(cells, quantile, method="inverted_cdf")

    margin = [(n // 2 * w,) * 2 for n, w in zip(ring.shape, wrap, strict=True)]
    levels = ndimage.generic_filter(np.pad(x, margin, "wrap"), level, footprint=ring, mode="constant", cval=np.nan)
    return levels[tuple(slice(m, m + n) for (m, _), n in zip(margin, x.shape, strict=True))]


def detection() -> None:
    x = real(1, 11, 14)
    for kind, quantile in [("mean", None), ("ordered", 0.75)]:
        for wrap in [False, True]:
            levels = noise_level(x.array[0], (2, 0), (3, 0), (wrap, False), quantile)
            one("cfar", lambda _, y=levels: [y], x, guard=2, train=3, axis=0, wrap=wrap, kind=kind)
            levels = noise_level(x.array[0], (1, 2), (2, 3), (wrap, False), quantile)
            one("cfar_2d", lambda _, y=levels: [y], x, guard=[1, 2], train=[2, 3], wrap=[0] * wrap, kind=kind)
    wide = noise_level(real(1, 30, 9).array[0], (2, 1), (8, 3), (False, True), 0.5)
    one("cfar_2d", lambda _: [wide], real(1, 30, 9), guard=[2, 1], train=[8, 3], wrap=[1], kind="ordered", quantile=0.5)
    one("cfar", lambda x: [noise_level(x[0], (0, 1), (0, 20), (False, False))], x, guard=1, train=20)
    one("peaks", lambda x: x == ndimage.maximum_filter1d(x, 3, mode="constant", cval=-9), x)
    tops = x.array == ndimage.maximum_filter(x.array, (1, 5, 5), mode=["constant", "wrap", "constant"], cval=-9)
    one("peaks", lambda x: tops & (x > 0.9), x, radius=2, axes=[0, 1], wrap=[0], above=0.9)
    for length in [2, 4, 5]:
        one("peaks", lambda x: x == x.max(-1, keepdims=True), real(8, length), radius=2, wrap=[0])
    inputs = {"x": x, "threshold": real(14, constant=True, seed=2)}
    case(
        "peaks", lambda x, level: (x == ndimage.maximum_filter1d(x, 3, mode="constant", cval=-9)) & (x > level), inputs
    )


def shapes() -> None:
    x = cplx(2, 3, 4, 5)
    one("corner_turn", lambda x: x.swapaxes(-1, -2), x)
    one("permute", lambda x: x.transpose(0, 3, 1, 2), x, axes=[-1, 0, 1])
    for shape in [[6, -1], [3, 1, 4, 5], [3, 4, 5, 1], [60]]:
        one("reshape", lambda x, shape=shape: x.reshape(2, *shape), x, shape=shape)
    for part in [{"start": 1}, {"stop": -1, "step": 2}, {"step": -1}, {"start": 9, "stop": -4, "step": -2}]:
        index = slice(part.get("start"), part.get("stop"), part.get("step"))
        one("slice", lambda x, index=index: x[:, :, index], x, axis=1, **part)
    one("pad", lambda x: np.pad(x, [(0, 0), (2, 3)]), real(2, 4), length=9, before=2)
    one("roll", lambda x: np.roll(x, -7, 2), x, shift=-7, axis=1)
    inputs = {"x": real(2, 3, 4), "y": cplx(1, 4, constant=True)}
    case("concat", lambda x, y: [np.concatenate([a, y]) for a in x], inputs, axis=0)


def overlap_add(x: np.ndarray, hop: int) -> np.ndarray:
    out = np.zeros(((len(x) - 1) * hop + x.shape[1], *x.shape[2:]))
    for tick, frame in enumerate(x):
        out[tick * hop :][: len(frame)] += frame
    return out


def time() -> None:
    x = cplx(11, 2)
    one("delay", lambda x: np.pad(x, [(3, 0), (0, 0)])[:11], x, count=3)
    for count in [0, 4, 20]:
        one("head", lambda x, n=count: x[:n], x, count=count)
        one("skip", lambda x, n=count: x[n:], x, count=count)
    one("decimate", lambda x: x[::3], x, factor=3)
    one("repeat", lambda x: x.repeat(3, 0), x, count=3)
    one("split", lambda x: x.reshape(-1, 4), real(2, 3, 4))
    one("split", lambda x: x.reshape(-1, 4), real(2, 1, 4))
    frames = np.lib.stride_tricks.sliding_window_view
    one("stack", lambda x: frames(np.pad(x, (0, 2)), 4)[::3], real(11), count=4, hop=3)
    one("stack", lambda x: frames(x, 4)[::3], real(11), count=4, hop=3, tail="drop")
    one("stack", lambda x: [np.pad(x, [(0, 9), (0, 0)])], x, count=20, hop=2)
    one("stack", lambda x: x[:, None], x, count=1)
    one("overlap_add", lambda x: overlap_add(x, 3), real(4, 8, 2), hop=3)
    one("overlap_add", lambda x: overlap_add(x, 8), real(4, 8), hop=8)
    # One window, two levels of windows, and a prime count that needs a running sum.
    for length, count in [(11, 1), (11, 4), (13000, 6000), (9000, 4099), (9000, 8198)]:
        means = lambda x, n=count: [part.mean(0) for part in np.split(x, range(n, len(x), n))]
        one("average", means, cplx(length, 2), count=count)
    one("average", lambda x: x.mean(0, keepdims=True), x)
    one("hold", lambda x: x[0], x)


def radio() -> None:
    x, tick = cplx(30), np.arange(30)
    one("mix", lambda x: x * np.exp(-0.2j * np.pi * tick), x, frequency=-0.1)
    inputs = {"x": x, "frequency": real(constant=True, seed=1)}
    case("mix", lambda x, f: x * np.exp(2j * np.pi * (f + 0.1) * tick), inputs, frequency=0.1)
    case("mix", lambda x, f: x * np.exp(2j * np.pi * (f.cumsum() - f)), {"x": x, "frequency": real(30, seed=1)})
    one("fm_demod", lambda x: np.r_[0, np.angle(x[1:] / x[:-1])], x)
    weights = np.tril(np.exp((tick - tick[:, None]) / 5))
    one("agc", lambda x: 2 * x / np.sqrt(weights @ abs(x) ** 2 / weights.sum(1)), x, level=2, time=5)
    one("agc", lambda x: 10 * x, real(5, 2, scale=1e-3), max_gain=20)


for group in [arithmetic, formulas, transforms, linear, filters, designs, statistics, detection, shapes, time, radio]:
    group()
Path(__file__).with_name("cases.jsonl").write_text("\n".join(lines) + "\n")
