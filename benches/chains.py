"""The applications as one would write them in NumPy and SciPy.

As a program, `chains.py FOLDER` focuses the RADARSAT-1 echoes there into theirs.npy.
"""

import sys
from pathlib import Path

import numpy as np
import scipy.io
from scipy import fft, ndimage, signal

from harness import Array

RADARSAT = {"first": "CDdata1.mat", "second": "CDdata2.mat", "gains": "AGC_attenuation_values.mat"}


def cis(angle: Array) -> Array:
    return np.exp(1j * angle).astype(np.complex64)


def power(x: Array) -> Array:
    return x.real**2 + x.imag**2


def taper(kind: str, length: int, periodic: bool = False) -> Array:
    return signal.get_window(kind, length, periodic).astype(np.float32)


def lowpass(length: int, cutoff: float | list[float], window: object = "hamming", passes: bool = True) -> Array:
    return signal.firwin(length, cutoff, window=window, pass_zero=passes, fs=1).astype(np.float32)


def frames(x: Array, length: int, hop: int) -> Array:
    return np.lib.stride_tricks.sliding_window_view(x, length)[::hop]


def mix(x: Array, frequency: float) -> Array:
    return x * cis(2 * np.pi * frequency * np.arange(len(x)))


def fm_demod(x: Array) -> Array:
    return np.r_[np.float32(0), np.angle(x[1:] * x[:-1].conj())]


def ring_mean(x: Array, guard: list[int], train: list[int]) -> Array:
    """CFAR's mean over the last axes, of the cells that exist."""

    def ring(cells: Array) -> Array:
        sizes = [2 * np.add(guard, reach) + 1 for reach in (train, 0)]
        axes = range(-len(guard), 0)
        outer, inner = (ndimage.uniform_filter(cells, n, mode="constant", axes=axes) * int(n.prod()) for n in sizes)
        return outer - inner

    return ring(x) / ring(np.ones(x.shape[-len(guard) :], x.dtype))


def sar(x: Array) -> Array:
    pulses, bins = x.shape[1:]
    turned = fft.fft(x * taper("hamming", bins)).swapaxes(1, 2)
    both = np.concatenate([np.concatenate([np.zeros_like(turned[:1]), turned[:-1]]), turned], 2)
    spectrum = fft.fft(both, overwrite_x=True)
    spectrum *= cis(0.001 * np.arange(2 * pulses) ** 2)
    return fft.ifft(spectrum, overwrite_x=True)[..., pulses:]


def doppler_map(frame: Array) -> Array:
    chirps, _, samples = frame.shape
    weights = taper("hann", chirps)[:, None, None] * taper("hann", samples)
    return fft.fftshift((abs(fft.fftn(frame * weights, axes=(0, 2), overwrite_x=True)) ** 2).sum(1), 0)


def range_doppler(x: Array) -> list[Array]:
    cells = ring_mean(np.eye(x.shape[-1], dtype=np.float32), [2], [8])
    return [level / (level @ cells) for level in map(doppler_map, x)]


def fmcw(x: Array) -> object:
    level = np.array([doppler_map(frame) for frame in x])
    highest = ndimage.maximum_filter(level, (1, 5, 5))
    return np.nonzero((level == highest) & (level > 10**1.5 * ring_mean(level, [3, 3], [6, 6])))


def spectrogram(x: Array) -> Array:
    spectrum = fft.fft(frames(x, 1024, 512) * taper("blackmanharris", 1024, periodic=True), overwrite_x=True)
    return 10 * np.log10(fft.fftshift(power(spectrum), -1))


def fm_receiver(x: Array) -> Array:
    kept = np.exp(-1 / 12)
    sound = fm_demod(signal.resample_poly(mix(x, -250 / 1200), 1, 5))
    return signal.resample_poly(signal.lfilter([1 - kept], [1, -kept], sound), 1, 5)


def resampler(x: Array) -> Array:
    return signal.resample_poly(x, 160, 147, window=lowpass(128 * 160 + 1, 0.475 / 160, ("kaiser", 10)))


def channelizer(x: Array) -> object:
    prototype = lowpass(192, 1 / 32, ("kaiser", 8)).reshape(12, 16)
    channels = fft.fft(np.einsum("tbc,bc->tc", frames(x, 192, 16).reshape(-1, 12, 16), prototype))
    return channels, power(channels).mean(0)


def beamformer(x: Array) -> object:
    elements = x.shape[1]
    steering = cis(-np.pi * np.outer(np.arange(elements), np.sin(np.radians(np.arange(-90, 91)))))
    steering *= taper("hamming", elements)[:, None]
    return x @ steering[:, 70], sum(power(part @ steering).sum(0) for part in np.array_split(x, len(x) // 1000 + 1))


def sar_range_doppler(x: Array) -> Array:
    """With linear interpolation, which is far less work than the graph's 16 taps."""
    lines, cells = x.shape
    distance = 5000 + 2.0 * np.arange(cells)
    cosine = np.sqrt(1 - (0.123 * fft.fftfreq(lines)[:, None]) ** 2)
    replica = cis(-0.017 * np.arange(-75, 76) ** 2)
    doppler = fft.fft(signal.fftconvolve(x, replica[None], "same", axes=1), axis=0)
    straight = np.array([np.interp(at, distance, row) for at, row in zip(distance / cosine, doppler, strict=True)])
    return fft.ifft(straight.astype(np.complex64) * cis(54.5 * distance * (cosine - 1)), axis=0)


def chirp_scaling(x: Array, n: int) -> Array:
    lines, cells = x.shape
    c, f0, fs, prf, rate, v, centroid = 299790000, 5.3e9, 32.317e6, 1256.98, -0.72135e12, 7062, -7011
    t0 = 2 * 988647.462 / c + 1049 / fs - 41.75e-6 / 2
    d0 = np.sqrt(1 - (c * centroid / (2 * v * f0)) ** 2)
    mid, t = c * (t0 + cells / 2 / fs) / 2 * d0, t0 + np.arange(cells) / fs
    fa = centroid + (np.arange(n)[:, None] * prf / n - centroid + prf / 2) % prf - prf / 2
    d = np.sqrt(1 - (c * fa / (2 * v * f0)) ** 2)
    km = rate / (1 - rate * c * mid * fa**2 / (2 * v**2 * f0**3 * d**3))
    f, r, squint = fs * fft.fftfreq(n), c * t / 2 * d0, -c * mid * centroid / (2 * v**2 * f0 * d0)

    x = fft.fft(x, n, axis=0) * cis(np.pi * km * (d0 / d - 1) * (t - 2 * mid / (c * d)) ** 2)
    x = fft.fft(x, n) * cis(np.pi * d / (km * d0) * f**2 + 4 * np.pi / c * mid * (1 / d - 1 / d0) * f)
    residual = 4 * np.pi * km / c**2 * (1 - d / d0) * ((r - mid) / d) ** 2
    x = fft.ifft(x)[:, :cells] * cis(4 * np.pi * f0 / c * r * (d - 1) - 2 * np.pi * fa * squint - residual)
    return fft.ifft(x, axis=0)[:lines]


def radarsat(folder: Path) -> Array:
    first, second, gains = (scipy.io.loadmat(folder / name) for name in RADARSAT.values())
    echoes = np.concatenate([first["data"], second["data"]])
    echoes = echoes * 10 ** (gains["nom_attenuation"].ravel()[7768 : 7768 + len(echoes), None] / 20)
    return chirp_scaling(echoes.astype(np.complex64), 4096)


if __name__ == "__main__":
    with fft.set_workers(-1):
        np.save("theirs.npy", radarsat(Path(sys.argv[1])))
