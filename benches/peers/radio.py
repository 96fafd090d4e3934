"""radio.py NAME SAMPLES prints the seconds that GNU Radio takes.

It gets large buffers, a source that costs nothing and a sink that stores nothing, all in its favour.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
from gnuradio import analog, blocks, fft, filter, gr

Chain = list[gr.basic_block]
top = gr.top_block()


def sar() -> Chain:
    rows, join = blocks.stream_to_vector(8, 512), blocks.streams_to_vector(8 * 512, 2)
    top.connect(rows, (join, 1))
    return [
        blocks.stream_to_vector(8, 2048),
        fft.fft_vcc(2048, True, np.hamming(2048)),
        blocks.vector_to_stream(8, 2048),
        blocks.matrix_interleaver(8, 512, 2048),
        rows,
        blocks.delay(8 * 512, 2048),
        join,
        fft.fft_vcc(1024, True, []),
        blocks.multiply_const_vcc(np.exp(0.001j * np.arange(1024) ** 2)),
        fft.fft_vcc(1024, False, []),
    ]


CHAINS: dict[str, Callable[[], Chain]] = {
    "sar": sar,
    "spectrogram": lambda: [
        blocks.stream_to_vector(8, 1024),
        fft.fft_vcc(1024, True, np.hanning(1024), True),
        blocks.complex_to_mag_squared(1024),
        blocks.nlog10_ff(10, 1024),
    ],
    "fm": lambda: [
        filter.freq_xlating_fft_filter_ccc(10, np.hamming(101), 0.04, 1),
        analog.quadrature_demod_cf(1),
        filter.fir_filter_fff(5, np.hamming(61)),
    ],
    "fir": lambda: [filter.fft_filter_ccf(1, np.hamming(64))],
    "fir-long": lambda: [filter.fft_filter_ccf(1, np.hamming(1501))],
    "fir-real": lambda: [filter.fft_filter_fff(1, np.hamming(301))],
    "fir-down": lambda: [filter.fir_filter_ccf(7, np.hamming(85))],
    "resample": lambda: [filter.rational_resampler_ccf(3, 7, np.hamming(141))],
    "mix": lambda: [blocks.rotator_cc(0.1)],
    "fm_demod": lambda: [analog.quadrature_demod_cf(1)],
    "agc": lambda: [analog.agc_cc()],
    "magnitude": lambda: [blocks.complex_to_mag()],
    "power": lambda: [blocks.complex_to_mag_squared()],
    "decibels": lambda: [blocks.nlog10_ff(10)],
}

chain = CHAINS[sys.argv[1]]()
width = chain[0].input_signature().sizeof_stream_item(0)
chain = [blocks.null_source(width), blocks.head(width, int(sys.argv[2])), *chain]
for block in chain:
    width = block.output_signature().sizeof_stream_item(0)
    block.set_min_output_buffer(2**19 // width)
top.connect(*chain, blocks.null_sink(width))
start = time.perf_counter()
top.run()
print(time.perf_counter() - start)
