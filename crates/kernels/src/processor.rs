//! The few instructions that the SIMD library lacks. Where a processor has none, each has a plain stand-in.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;

use fearless_simd::Simd;

/// Asks for the cache line at `address` to be brought into L2.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: a prefetch is a hint. It never faults and changes no memory, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        x86::_mm_prefetch::<{ x86::_MM_HINT_T1 }>(std::ptr::without_provenance(address));
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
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
