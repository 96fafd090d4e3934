// What an expert would write by hand on FFTW: rows fused in cache, a tiled corner turn, prefetch,
// streaming stores, huge pages and OpenMP.
//   fftw sar|spectrogram|fft|ifft|rfft|irfft LENGTH ROWS RUNS WISDOM      reads in.raw and writes out.raw
#include <complex.h>
#include <fftw3.h>
#include <math.h>

#include "common.h"

enum { PULSES = 512, BINS = 2048, N = 1024, PITCH = PULSES + 8, ROW = BINS + 8 };
typedef float complex cf;
typedef double v8 __attribute__((vector_size(64)));
typedef int i16 __attribute__((vector_size(64)));
typedef long i8 __attribute__((vector_size(64)));

static void *input, *output;
static size_t samples;
static fftwf_plan range, forward, inverse;
static float *hamming, *hann;
static cf *kernel, *turned[2];

static inline void turn_tile(const cf *from, cf *to) {
    v8 a[8], b[8];
    for (int i = 0; i < 8; i++) a[i] = *(v8 *)(from + i * ROW);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 4; i++) {
            b[2 * i] = __builtin_shuffle(a[i], a[i + 4], (i8){0, 8, 1, 9, 2, 10, 3, 11});
            b[2 * i + 1] = __builtin_shuffle(a[i], a[i + 4], (i8){4, 12, 5, 13, 6, 14, 7, 15});
        }
        for (int i = 0; i < 8; i++) a[i] = b[i];
    }
    for (int i = 0; i < 8; i++) *(v8 *)(to + i * PITCH) = a[i];
}

static inline v16 times(v16 a, v16 b) {
    const i16 even = {0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14};
    const i16 swap = {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14};
    const v16 sign = {-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1};
    return a * __builtin_shuffle(b, even) + __builtin_shuffle(a, swap) * __builtin_shuffle(b, even + 1) * sign;
}

static inline void taper(const cf *row, const float *weights, cf *to, int length) {
    for (int i = 0; i < length / 8; i++) {
        __builtin_prefetch(row + length + 8 * i, 0, 2);
        ((v16 *)to)[i] = ((v16 *)row)[i] * ((v16 *)weights)[i];
    }
}

static void sar(void *scratch) {
    cf *a = scratch, *b = a + ROW + 32, *in = input, *out = output;
    for (size_t frame = 0; frame < samples / (PULSES * BINS); frame++) {
        cf *now = turned[frame & 1], *before = turned[~frame & 1];
#pragma omp for
        for (int p = 0; p < PULSES; p += 8) {
            for (int j = 0; j < 8; j++) {
                taper(in + (frame * PULSES + p + j) * BINS, hamming, a, BINS);
                fftwf_execute_dft(range, a, b + j * ROW);
            }
            for (int r = 0; r < BINS; r += 8) turn_tile(b + r, now + r * PITCH + p);
        }
#pragma omp for
        for (int r = 0; r < BINS; r++) {
            if (frame) memcpy(a, before + r * PITCH, 8 * PULSES);
            else memset(a, 0, 8 * PULSES);
            memcpy(a + PULSES, now + r * PITCH, 8 * PULSES);
            fftwf_execute_dft(forward, a, b);
            for (int i = 0; i < N; i += 8) {
                __builtin_prefetch(before + (r + 1) * PITCH + i / 2, 0, 2);
                *(v16 *)(b + i) = times(*(v16 *)(b + i), *(v16 *)(kernel + i));
            }
            fftwf_execute_dft(inverse, b, a);
            for (int i = 0; i < PULSES; i += 8) {
                __builtin_prefetch(now + (r + 1) * PITCH + i, 0, 2);
                stream(out + (frame * BINS + r) * PULSES + i, *(v16 *)(a + PULSES + i));
            }
        }
    }
}

static void spectrogram(void *scratch) {
    cf *a = scratch, *b = a + ROW + 32, *in = input;
    float *out = output;
#pragma omp for
    for (size_t at = 0; at < samples; at += N) {
        taper(in + at, hann, a, N);
        fftwf_execute_dft(forward, a, b);
        float *restrict db = (float *)a, *restrict parts = (float *)b;
#pragma omp simd
        for (int i = 0; i < N; i++)
            db[i] = 4.3429448f * logf(fmaxf(parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1], 1e-20f));
        for (int i = 0; i < N; i += 16) stream(out + at + (i + N / 2) % N, *(v16 *)(db + i));
    }
}

static void plan_chains(void) {
    hamming = huge(8 * BINS), hann = huge(8 * N), kernel = huge(8 * N);
    for (int i = 0; i < 2; i++) turned[i] = huge(8 * PITCH * BINS);
    for (int i = 0; i < 2 * BINS; i++) hamming[i] = .54 - .46 * cos(2 * M_PI * (i / 2) / (BINS - 1));
    for (int i = 0; i < 2 * N; i++) hann[i] = .5 - .5 * cos(2 * M_PI * (i / 2) / (N - 1));
    for (int i = 0; i < N; i++) kernel[i] = cexp(I * .001 * i * i) / N;
    cf *work = huge(8 * 10 * ROW);
    unsigned effort = FFTW_PATIENT | FFTW_DESTROY_INPUT;
    range = fftwf_plan_dft_1d(BINS, work, work + ROW + 32, FFTW_FORWARD, effort);
    forward = fftwf_plan_dft_1d(N, work, work + ROW + 32, FFTW_FORWARD, effort);
    inverse = fftwf_plan_dft_1d(N, work + ROW + 32, work, FFTW_BACKWARD, effort);
}

// Plain transforms go in blocks of rows. Their count keeps each block as aligned as the first.
static fftwf_plan block_plan, tail_plan;
static size_t rows, block, in_bytes, out_bytes;
static int real_in, real_out;

static fftwf_plan plan_rows(int length, int count, int sign) {
    int bins = length / 2 + 1;
    unsigned effort = FFTW_MEASURE | FFTW_PRESERVE_INPUT;
    if (real_in) return fftwf_plan_many_dft_r2c(1, &length, count, input, 0, 1, length, output, 0, 1, bins, effort);
    if (real_out) return fftwf_plan_many_dft_c2r(1, &length, count, input, 0, 1, bins, output, 0, 1, length, effort);
    return fftwf_plan_many_dft(1, &length, count, input, 0, 1, length, output, 0, 1, length, sign, effort);
}

static void transforms(void *scratch) {
#pragma omp for
    for (size_t row = 0; row < rows; row += block) {
        fftwf_plan plan = row + block <= rows ? block_plan : tail_plan;
        void *from = (char *)input + row * in_bytes, *to = (char *)output + row * out_bytes;
        if (real_in) fftwf_execute_dft_r2c(plan, from, to);
        else if (real_out) fftwf_execute_dft_c2r(plan, from, to);
        else fftwf_execute_dft(plan, from, to);
    }
}

int main(int argc, char **argv) {
    char *name = argv[1];
    size_t length = atol(argv[2]), half = 8 * (length / 2 + 1);
    void (*work)(void *) = !strcmp(name, "sar") ? sar : !strcmp(name, "spectrogram") ? spectrogram : transforms;
    rows = atol(argv[3]), samples = rows * length;
    real_in = !strcmp(name, "rfft"), real_out = !strcmp(name, "irfft");
    in_bytes = real_in ? 4 * length : real_out ? half : 8 * length;
    out_bytes = real_in ? half : real_out || work == spectrogram ? 4 * length : 8 * length;
    block = length < 2048 ? 4 * (2048 / length) : (in_bytes | out_bytes) % 16 ? 4 : 1;
    input = huge((rows + block) * in_bytes), output = huge((rows + block) * out_bytes);

    fftwf_import_wisdom_from_filename(argv[5]);
    if (work == transforms) {
        int sign = name[0] == 'i' ? FFTW_BACKWARD : FFTW_FORWARD;
        block_plan = plan_rows(length, block, sign), tail_plan = plan_rows(length, rows % block, sign);
    } else {
        plan_chains();
    }
    fftwf_export_wisdom_to_filename(argv[5]);

    if (fread(input, in_bytes, rows, fopen("in.raw", "rb")) != rows) return 1;
    printf("%g\n", median_seconds(work, atoi(argv[4])));
    return fwrite(output, out_bytes, rows, fopen("out.raw", "wb")) != rows;
}
