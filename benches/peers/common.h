// Memory and timing for the C peers. Each prints the median seconds of one run.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef float v16 __attribute__((vector_size(64)));

static void *huge(size_t bytes) {
    bytes = (bytes / (2 << 20) + 1) * (2 << 20);
    void *block = aligned_alloc(2 << 20, bytes);
    madvise(block, bytes, MADV_HUGEPAGE);
    return memset(block, 0, bytes);
}

static inline void stream(void *to, v16 value) {
#if defined __AVX512F__
    _mm512_stream_ps(to, value);
#elif defined __AVX__
    for (int half = 0; half < 2; half++) _mm256_stream_ps((float *)to + 8 * half, ((__m256 *)&value)[half]);
#else
    *(v16 *)to = value;
#endif
}

static int ascending(const void *a, const void *b) { return *(double *)a < *(double *)b ? -1 : 1; }

// Every thread calls `work`, with 2 MiB of scratch of its own.
static double median_seconds(void (*work)(void *scratch), int runs) {
    double seconds[runs];
#pragma omp parallel
    {
        void *scratch = huge(1);
        for (int run = 0; run < runs; run++) {
#pragma omp barrier
            double start = omp_get_wtime();
            work(scratch);
            if (!omp_get_thread_num()) seconds[run] = omp_get_wtime() - start;
        }
    }
    qsort(seconds, runs, sizeof *seconds, ascending);
    return seconds[runs / 2];
}
