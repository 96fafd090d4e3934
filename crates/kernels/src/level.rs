//! The instruction sets that kernels are compiled for, and the choice among them at run time.

use fearless_simd::Level as Backend;

/// Runs `$body` compiled for `$level`. Everything that it calls must be `#[inline(always)]`, or dispatch again.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        // Leaves out the library's SSE4.2 copy, which would lengthen every build for processors long retired.
        match $level.backend {
            fearless_simd::Level::Avx512($simd) => vectorize!($simd => $body),
            fearless_simd::Level::Avx2($simd) => vectorize!($simd => $body),
            other => {
                let $simd = other.as_sse2().expect("x86-64 includes SSE2");
                vectorize!($simd => $body)
            }
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        fearless_simd::dispatch!($level.backend, $simd => $body)
    };
}

#[cfg(target_arch = "x86_64")]
macro_rules! vectorize {
    ($simd:ident => $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || {
                $crate::level::align_stack();
                $body
            },
        )
    };
}

/// Aligns the caller's stack frame to a cache line. The compiler spills vectors there, and each would straddle two.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn align_stack() {
    #[repr(align(64))]
    struct CacheLine(#[expect(dead_code)] u8);
    std::hint::black_box(&std::mem::MaybeUninit::<CacheLine>::uninit());
}

/// A method call whose last argument is a closure, which is compiled into it and so for the same instruction set.
macro_rules! inlined {
    ($($method:ident).+($($argument:ident,)* |$($closure:tt)*)) => {
        $($method).+(
            $($argument,)*
            #[inline(always)]
            |$($closure)*,
        )
    };
}

/// Repeats `$body` with the constant `$index` in `0..$count`, for a count up to 16.
///
/// An array of vectors stays in registers only if every index into it is constant, and the optimiser gives up on
/// unrolling loops as large as a butterfly.
macro_rules! unroll {
    ($index:ident < $count:expr => $body:expr) => {
        unroll!(@each $index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@each $index:ident, $count:expr, $body:expr, $($value:literal)*) => {{
        $(if const { $value < $count } {
            let $index: usize = $value;
            $body;
        })*
    }};
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    name: &'static str,
    pub(crate) backend: Backend,
}

impl Level {
    /// Every level that runs here, fastest first.
    pub fn available() -> Vec<Level> {
        let best = Backend::new();
        #[cfg(target_arch = "x86_64")]
        let levels = [
            ("avx512", best.as_avx512().map(Backend::Avx512)),
            ("avx2", best.as_avx2().map(Backend::Avx2)),
            ("sse2", best.as_sse2().map(Backend::Sse2)),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
        levels.into_iter().filter_map(|(name, backend)| Some(Level { name, backend: backend? })).collect()
    }

    pub fn best() -> Level {
        Self::available()[0]
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether one register holds all the lanes.
    pub(crate) fn is_wide(self) -> bool {
        dispatch!(self, simd => parts(simd).count() == 1)
    }
}

/// The offsets of the native vectors that make up one stored vector.
#[inline(always)]
pub(crate) fn parts<S: fearless_simd::Simd>(_: S) -> impl Iterator<Item = usize> {
    let width = <S::f32s as fearless_simd::SimdBase<S>>::LEN;
    (0..crate::LANES / width).map(move |part| part * width)
}
