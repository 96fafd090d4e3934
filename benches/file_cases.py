"""Each format, converted from and to NumPy's by a whole gedae-run process."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.io import loadmat, savemat, wavfile

from harness import Array, Case, Peer, chain, median_seconds, noise, output_of
from rivals import scipy_peer

THEIRS = "theirs"


@dataclass(frozen=True)
class Format:
    extension: str
    data: Callable[[int], Array]
    save: Callable[[str, Array], object]
    load: Callable[[str], Array]
    writing: str | None = ""  # the `write` box's other arguments, or None if it cannot make this form


def samples(size: int, *token: int, real: bool = False) -> Array:
    return noise(size, *token, real=real) / 8


def integers(extension: str, kind: str, zero: int, scale: int) -> Format:
    def save(path: str, x: Array) -> None:
        np.rint(x.view(np.float32) * scale + zero).astype(kind).tofile(path)

    def load(path: str) -> Array:
        return ((np.fromfile(path, kind) - np.float32(zero)) / scale).view(np.complex64)

    return Format(extension, samples, save, load)


def save_npy(path: str, x: Array) -> None:
    with open(path, "wb") as file:
        np.save(file, x)


def save_sigmf(path: str, x: Array) -> None:
    Path(path).with_suffix(".sigmf-meta").write_text(json.dumps({"global": {"core:datatype": "cf32_le"}}))
    x.tofile(path)


def save_mat(path: str, x: Array, compress: bool = False) -> None:
    savemat(path, {"data": x}, appendmat=False, do_compression=compress)


def rows(size: int) -> Array:
    return samples(size, 1000)


def stereo(size: int) -> Array:
    return samples(size, 2, real=True)


FORMATS = {
    "npy": Format("npy", rows, save_npy, np.load),
    "npy-double": Format("npy", rows, lambda path, x: save_npy(path, x.astype("c16")), np.load, None),
    "npy-fortran": Format("npy", rows, lambda path, x: save_npy(path, np.asfortranarray(x)), np.load, None),
    "mat": Format("mat", rows, save_mat, lambda path: loadmat(path)["data"]),
    "mat-compressed": Format(
        "mat",
        lambda size: np.rint(rows(size // 4) * 20),
        partial(save_mat, compress=True),
        lambda path: loadmat(path)["data"],
        None,
    ),
    "wav": Format(
        "wav", stereo, lambda path, x: wavfile.write(path, 8000, x), lambda path: wavfile.read(path)[1], ", rate: 8000"
    ),
    "wav16": Format(
        "wav",
        stereo,
        lambda path, x: wavfile.write(path, 8000, np.rint(x * 2**15).astype("i2")),
        lambda path: wavfile.read(path)[1] / np.float32(2**15),
        ', rate: 8000, format: "wav16"',
    ),
    "sigmf": Format("sigmf-data", samples, save_sigmf, partial(np.fromfile, dtype="c8")),
    "cf32": Format("cf32", samples, lambda path, x: x.tofile(path), partial(np.fromfile, dtype="c8")),
    "cs16": integers("cs16", "i2", 0, 2**15),
    "cs8": integers("cs8", "i1", 0, 128),
    "cu8": integers("cu8", "u1", 128, 128),
    "csv": Format(
        "csv",
        lambda size: samples(size // 8, 10, real=True),
        partial(np.savetxt, fmt="%.8g", delimiter=","),
        partial(np.loadtxt, dtype="f4", delimiter=","),
    ),
}


def as_process(peer: Peer) -> Peer:
    """Our time includes starting a process and waiting for it, so the peer's includes the same for an empty program."""
    return Peer(peer.name, lambda trial: peer.seconds(trial) + median_seconds(lambda: output_of("true")), peer.goal)


def whole(
    name: str,
    boxes: list[str],
    data: Callable[[], Array],
    *peers: Peer,
    prepare: Callable[[Array], object] | None = None,
) -> Case:
    return Case(name, chain(*boxes), lambda: [data()], [*map(as_process, peers)], prepare=prepare, whole_process=True)


def format_cases(name: str, form: Format, label: str, size: int) -> Iterator[Case]:
    path, data = f"source.{form.extension}", partial(form.data, size)

    def read(like: Array) -> Array:
        values = np.ascontiguousarray(form.load(path), like.dtype)
        save_npy(THEIRS, values)
        return values

    boxes = [f'read(path: "{path}")', 'write(path: "out.npy")']
    yield whole(f"file/read-{name}/{label}", boxes, data, scipy_peer(read), prepare=partial(form.save, path))
    if form.writing is not None:
        boxes = ['read(path: "in.npy")', f'write(path: "out.{form.extension}"{form.writing})']
        peer = scipy_peer(lambda _: form.save(THEIRS, np.load("in.npy")), checked=False)
        yield whole(f"file/write-{name}/{label}", boxes, data, peer)


def cases(label: str, size: int) -> Iterator[Case]:
    for name, form in FORMATS.items():
        yield from format_cases(name, form, label, size)
    read = 'read(path: "in.npy")'
    copy = scipy_peer(lambda _: save_npy(THEIRS, np.load("in.npy")), checked=False)
    listing = scipy_peer(lambda _: np.savetxt(THEIRS, np.argwhere(np.load("in.npy")), "%d"), checked=False)
    yield whole(f"file/load/{label}", ['load(path: "in.npy")', 'write(path: "out.npy")'], lambda: rows(size), copy)
    yield whole(
        f"file/detections/{label}",
        [read, 'detections(path: "out.csv")'],
        lambda: np.float32(1) * (rows(size).real > 0.4),
        listing,
    )
    yield whole(f"file/image/{label}", [read, 'image(path: "out.png")'], lambda: rows(size))
    yield whole(f"file/plot/{label}", [read, 'plot(path: "out.png")'], lambda: samples(size))
