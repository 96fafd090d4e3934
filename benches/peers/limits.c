// What the machine can do at best, on all cores.
//   limits copy BYTES      the seconds to copy them, by the faster of memcpy and streaming stores
//   limits fma FLOPS       the seconds for this many, all in fused multiply-adds
#include "common.h"

enum { RUNS = 21, PIECE = 1 << 14, CHAINS = 12 };
#if defined __AVX512F__
typedef v16 native;
#elif defined __AVX__
typedef float native __attribute__((vector_size(32)));
#else
typedef float native __attribute__((vector_size(16)));
#endif

static size_t amount;
static char *from, *to;

static void copy(void *scratch) {
#pragma omp for
    for (size_t at = 0; at < amount; at += PIECE) memcpy(to + at, from + at, PIECE);
}

static void copy_streaming(void *scratch) {
#pragma omp for
    for (size_t at = 0; at < amount; at += sizeof(v16)) stream(to + at, *(v16 *)(from + at));
}

// Independent chains hide the latency of each multiply-add.
static void multiply_add(void *scratch) {
    native *kept = scratch, sums[CHAINS], factor = kept[CHAINS] + 0.5f;
    size_t steps = amount / omp_get_num_threads() / (2 * sizeof sums / sizeof(float));
    for (int i = 0; i < CHAINS; i++) sums[i] = kept[i];
    for (size_t step = 0; step < steps; step++)
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + factor;
    for (int i = 0; i < CHAINS; i++) kept[i] = sums[i];
#pragma omp barrier
}

int main(int argc, char **argv) {
    amount = atol(argv[2]);
    if (!strcmp(argv[1], "fma")) return printf("%g\n", median_seconds(multiply_add, RUNS)) < 0;
    from = huge(amount + PIECE), to = huge(amount + PIECE);
    double plain = median_seconds(copy, RUNS), streaming = median_seconds(copy_streaming, RUNS);
    printf("%g\n", plain < streaming ? plain : streaming);
}
