//! The few instructions that the SIMD library lacks. Where a processor has none, each has a plain stand-in.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;

use fearless_simd::{f32x4, prelude::*};

/// Asks for the cache line at `address` to be brought close. On Zen 5, asking for L1 measures faster than asking for L2.
#[inline(always)]
pub(crate) fn prefetch(address: usize, to_write: bool) {
    // SAFETY: a prefetch is a hint. It never faults and changes no memory, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        if to_write {
            std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        } else {
            x86::_mm_prefetch::<{ x86::_MM_HINT_T0 }>(std::ptr::without_provenance(address));
        }
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = (address, to_write);
}

/// Stores `value` without reading its cache line first or keeping it.
///
/// # Safety
/// `to` must be writable and aligned to the vector's size.
#[inline(always)]
pub(crate) unsafe fn stream<S: Simd>(to: *mut S::f32s, value: S::f32s) {
    // SAFETY: the caller vouches for `to`. A native vector of each size exists only at a level that has the store of
    // that size, and both types are plain numbers.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::mem::transmute_copy;
        match size_of::<S::f32s>() {
            64 => x86::_mm512_stream_ps(to.cast(), transmute_copy(&value)),
            32 => x86::_mm256_stream_ps(to.cast(), transmute_copy(&value)),
            _ => x86::_mm_stream_ps(to.cast(), transmute_copy(&value)),
        }
    }
    // SAFETY: the caller vouches for `to`.
    #[cfg(not(target_arch = "x86_64"))]
    unsafe {
        to.write_unaligned(value);
    }
}

/// Loads the lanes of a vector at `from` whose bit in `lanes` is set. The others are zero.
///
/// # Safety
/// Those lanes must be readable. The others need not exist.
#[inline(always)]
pub(crate) unsafe fn load_lanes<S: Simd>(simd: S, from: *const f32, lanes: u16) -> S::f32s {
    // SAFETY: the caller vouches for the lanes, and a masked load touches no others. A native vector of each size exists
    // only at a level that has the load of that size, and all the types are plain numbers.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::mem::transmute_copy;
        match size_of::<S::f32s>() {
            64 => return transmute_copy(&x86::_mm512_maskz_loadu_ps(lanes, from)),
            32 => return transmute_copy(&x86::_mm256_maskload_ps(from, transmute_copy(&signs(simd, lanes)))),
            _ => {}
        }
    }
    // SAFETY: the caller vouches for these lanes.
    S::f32s::from_fn(simd, |lane| if lanes >> lane & 1 == 1 { unsafe { *from.wrapping_add(lane) } } else { 0.0 })
}

/// Stores the lanes of `value` whose bit in `lanes` is set.
///
/// # Safety
/// Those lanes of a vector at `to` must be writable. The others need not exist.
#[inline(always)]
pub(crate) unsafe fn store_lanes<S: Simd>(simd: S, to: *mut f32, lanes: u16, value: S::f32s) {
    // SAFETY: as for `load_lanes`.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::mem::transmute_copy;
        match size_of::<S::f32s>() {
            64 => return x86::_mm512_mask_storeu_ps(to, lanes, transmute_copy(&value)),
            // A vector that lies wholly inside or outside needs no mask.
            32 if lanes as u8 == 0 => return,
            32 if lanes as u8 == u8::MAX => return to.cast::<S::f32s>().write_unaligned(value),
            32 => return x86::_mm256_maskstore_ps(to, transmute_copy(&signs(simd, lanes)), transmute_copy(&value)),
            _ => {}
        }
    }
    let _ = simd;
    for lane in (0..S::f32s::LEN).filter(|lane| lanes >> lane & 1 == 1) {
        // SAFETY: the caller vouches for this lane.
        unsafe { *to.wrapping_add(lane) = value[lane] };
    }
}

/// A mask as AVX2 takes it: negative in these `lanes`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn signs<S: Simd>(simd: S, lanes: u16) -> S::i32s {
    S::mask32s::from_bitmask(simd, lanes.into()).select(S::i32s::splat(simd, -1), S::i32s::splat(simd, 0))
}

/// Emits nothing, but where registers are few it makes the compiler work `value` out here. Left to itself, that starts on
/// everything at once and spills most of it.
#[inline(always)]
pub(crate) fn settled<S: Simd>(value: S::f32s) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    if size_of::<S::f32s>() == 32 {
        #[target_feature(enable = "avx")]
        #[inline]
        fn in_register(mut value: x86::__m256) -> x86::__m256 {
            // SAFETY: there is no instruction.
            unsafe { std::arch::asm!("/* {} */", inout(ymm_reg) value, options(nostack, preserves_flags)) };
            value
        }
        // SAFETY: a native vector of this size exists only with AVX, and both types are plain numbers.
        return unsafe { std::mem::transmute_copy(&in_register(std::mem::transmute_copy(&value))) };
    }
    value
}

/// Applies a pair of x86 shuffles to native vectors of 64 or 32 bytes, and returns their results.
macro_rules! wide_shuffles {
    ($a:ident, $b:ident, $($bytes:literal => $low:expr, $high:expr;)*) => {
        // SAFETY: a native vector of each size exists only at a level that has the shuffles of that size, and both
        // types are plain numbers.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::mem::transmute_copy;
            $(if size_of::<S::f32s>() == $bytes {
                let ($a, $b) = (transmute_copy(&$a), transmute_copy(&$b));
                return (transmute_copy(&$low), transmute_copy(&$high));
            })*
        }
    };
}

/// Interleaves the low halves, and the high halves, of each quad of four numbers.
#[inline(always)]
pub(crate) fn zip_within_quads<S: Simd>(a: S::f32s, b: S::f32s) -> (S::f32s, S::f32s) {
    wide_shuffles!(a, b,
        64 => x86::_mm512_unpacklo_ps(a, b), x86::_mm512_unpackhi_ps(a, b);
        32 => x86::_mm256_unpacklo_ps(a, b), x86::_mm256_unpackhi_ps(a, b);
    );
    a.interleave(b)
}

/// The even quads of `a` then `b`, and the odd ones, in vectors of 16 numbers.
#[inline(always)]
pub(crate) fn unzip_quads<S: Simd>(a: S::f32s, b: S::f32s) -> (S::f32s, S::f32s) {
    wide_shuffles!(a, b,
        64 => x86::_mm512_shuffle_f32x4::<0b10_00_10_00>(a, b), x86::_mm512_shuffle_f32x4::<0b11_01_11_01>(a, b);
    );
    (a, b)
}

/// A native vector of at most eight numbers that starts with `low`, and goes on with `high` if it has room.
#[inline(always)]
pub(crate) fn join_quads<S: Simd>(simd: S, low: f32x4<S>, high: f32x4<S>) -> S::f32s {
    if S::f32s::LEN == 4 {
        return S::f32s::from_slice(simd, low.as_slice());
    }
    settled::<S>(S::f32s::from_slice(simd, low.combine(high).as_slice()))
}

/// Orders this thread's streaming stores before its later stores. Call it before telling another thread of them.
pub fn finish_streaming() {
    // SAFETY: a fence has no operands, and SSE is part of x86-64.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        x86::_mm_sfence();
    }
}

/// Makes this thread treat denormal numbers as zero, since many processors take a hundred times longer over them.
///
/// The compiler assumes the default mode, so an operation that it works out itself may give a denormal where the
/// processor now gives zero. Call this only on a thread of one's own, where no address depends on that difference.
pub fn flush_denormals() {
    // SAFETY: this sets the flush-to-zero and denormals-are-zero bits, and leaves every exception masked. Kernels check
    // each index that they derive from a floating-point number.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        let mode: u32 = 0x1f80 | 0x8040;
        std::arch::asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack, readonly));
    }
    // SAFETY: as above, for the flush-to-zero bit.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("mrs {0}, fpcr", "orr {0}, {0}, #0x1000000", "msr fpcr, {0}", out(reg) _, options(nostack));
    }
}
