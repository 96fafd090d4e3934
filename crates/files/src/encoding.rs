//! How one scalar is stored, and the loops that convert runs of them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    /// Two's complement, of 1 to 8 bytes.
    Signed,
    /// Of 1, 2, 4 or 8 bytes.
    Unsigned,
    /// Of 2, 4 or 8 bytes, or a `long double` of 16.
    Float,
    MuLaw,
    ALaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    pub number: Number,
    pub bytes: usize,
    pub big_endian: bool,
    /// Whether the range of an integer stands for -1 to 1.
    pub full_scale: bool,
}

/// What samples are read as: `f32` for streams, `f64` for constants.
pub(crate) trait Scalar: bytemuck::Pod + From<f32> {
    fn nearest(value: f64) -> Self;
}

impl Scalar for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Scalar for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Defines a method that stores integers of `N` bytes, working in a float that holds each of them with room to spare.
macro_rules! quantiser {
    ($name:ident, $float:ty) => {
        fn $name<const N: usize>(self, samples: &[f32], stored: &mut [u8]) {
            // Adding this rounds to the nearest integer and leaves it in the low bits, with no call to `rint`.
            const ROUNDER: $float = (3u64 << (<$float>::MANTISSA_DIGITS - 2)) as $float;
            let half = (1u64 << (8 * N - 1)) as $float;
            let rounder = ROUNDER + if self.number == Number::Unsigned { half } else { 0.0 };
            fill(samples, stored, |x| -> [u8; N] {
                let level = <$float>::from(if x.is_nan() { 0.0 } else { x }) * half;
                let bytes = (level.clamp(-half, half - 1.0) + rounder).to_le_bytes();
                std::array::from_fn(|i| bytes[i])
            });
        }
    };
}

impl Encoding {
    pub const F32_LE: Self = Self::unscaled(Number::Float, 4, false);

    pub const fn unscaled(number: Number, bytes: usize, big_endian: bool) -> Self {
        Self { number, bytes, big_endian, full_scale: false }
    }

    pub const fn scaled(number: Number, bytes: usize, big_endian: bool) -> Self {
        Self { number, bytes, big_endian, full_scale: true }
    }

    /// Whether the stored bytes are already an `S`.
    pub fn is_native<S: Scalar>(self) -> bool {
        self.number == Number::Float && self.bytes == size_of::<S>() && self.big_endian == cfg!(target_endian = "big")
    }

    /// The integer that stands for 1.
    fn half_range(self) -> f64 {
        (1u64 << (8 * self.bytes.min(8) - 1)) as f64
    }

    /// Converts `stored`, which it may scramble, into `out`.
    pub fn decode<S: Scalar>(self, stored: &mut [u8], out: &mut [S]) {
        use Number::*;
        self.swap_if_big_endian(stored);
        let gain = if self.full_scale { self.half_range().recip() } else { 1.0 };
        let bias = if self.full_scale && self.number == Unsigned { -1.0 } else { 0.0 };
        let short = |value: f32| S::from(value * gain as f32 + bias as f32);
        let long = |value: f64| S::nearest(value * gain + bias);
        match (self.number, self.bytes) {
            (Unsigned, 1) => map(stored, out, |[b]| short(b.into())),
            (Unsigned, 2) => map(stored, out, |b| short(u16::from_le_bytes(b).into())),
            (Unsigned, 4) => map(stored, out, |b| long(u32::from_le_bytes(b).into())),
            (Unsigned, _) => map(stored, out, |b| long(u64::from_le_bytes(b) as f64)),
            (Signed, 1) => map(stored, out, |b| short(i8::from_le_bytes(b).into())),
            (Signed, 2) => map(stored, out, |b| short(i16::from_le_bytes(b).into())),
            (Signed, 3) => map(stored, out, |[a, b, c]| short((i32::from_le_bytes([0, a, b, c]) >> 8) as f32)),
            (Signed, 4) => map(stored, out, |b| long(i32::from_le_bytes(b).into())),
            (Signed, 5) => map(stored, out, |b| long(signed::<5>(b))),
            (Signed, 6) => map(stored, out, |b| long(signed::<6>(b))),
            (Signed, 7) => map(stored, out, |b| long(signed::<7>(b))),
            (Signed, _) => map(stored, out, |b| long(signed::<8>(b))),
            (Float, 2) => map(stored, out, |b| half_float(u16::from_le_bytes(b)).into()),
            (Float, 4) => map(stored, out, |b| f32::from_le_bytes(b).into()),
            (Float, 8) => map(stored, out, |b| S::nearest(f64::from_le_bytes(b))),
            (Float, _) => map(stored, out, |b| S::nearest(long_double(u128::from_le_bytes(b)))),
            (MuLaw, _) => map(stored, out, |[b]| mu_law(b).into()),
            (ALaw, _) => map(stored, out, |[b]| a_law(b).into()),
        }
    }

    /// Stores `samples` as floats of 4 or 8 bytes, or as full-scale integers of up to 4. Returns how many were clipped.
    pub fn encode(self, samples: &[f32], stored: &mut [u8]) -> u32 {
        match (self.number, self.bytes) {
            (Number::Float, 4) => fill(samples, stored, f32::to_le_bytes),
            (Number::Float, _) => fill(samples, stored, |x| f64::from(x).to_le_bytes()),
            (_, 1) => self.quantise_short::<1>(samples, stored),
            (_, 2) => self.quantise_short::<2>(samples, stored),
            (_, 3) => self.quantise_long::<3>(samples, stored),
            _ => self.quantise_long::<4>(samples, stored),
        }
        self.swap_if_big_endian(stored);
        match self.number {
            Number::Float => 0,
            _ => samples.len() as u32 - samples.iter().map(|x| u32::from(x.abs() <= 1.0)).sum::<u32>(),
        }
    }

    quantiser!(quantise_short, f32);
    quantiser!(quantise_long, f64);

    fn swap_if_big_endian(self, stored: &mut [u8]) {
        fn each<const N: usize>(stored: &mut [u8], swap: impl Fn([u8; N]) -> [u8; N]) {
            stored.as_chunks_mut().0.iter_mut().for_each(|scalar| *scalar = swap(*scalar));
        }
        match self.bytes {
            _ if !self.big_endian => {}
            2 => each(stored, |b| u16::from_be_bytes(b).to_le_bytes()),
            4 => each(stored, |b| u32::from_be_bytes(b).to_le_bytes()),
            8 => each(stored, |b| u64::from_be_bytes(b).to_le_bytes()),
            bytes => stored.chunks_exact_mut(bytes).for_each(<[u8]>::reverse),
        }
    }
}

fn map<const N: usize, S>(stored: &[u8], out: &mut [S], convert: impl Fn([u8; N]) -> S) {
    for (out, bytes) in out.iter_mut().zip(stored.as_chunks().0) {
        *out = convert(*bytes);
    }
}

fn fill<const N: usize>(samples: &[f32], stored: &mut [u8], convert: impl Fn(f32) -> [u8; N]) {
    for (bytes, sample) in stored.as_chunks_mut().0.iter_mut().zip(samples) {
        *bytes = convert(*sample);
    }
}

fn signed<const N: usize>(bytes: [u8; N]) -> f64 {
    let mut wide = [0; 8];
    wide[8 - N..].copy_from_slice(&bytes);
    (i64::from_le_bytes(wide) >> (64 - 8 * N)) as f64
}

fn half_float(bits: u16) -> f32 {
    let magnitude = u32::from(bits & 0x7fff);
    let value = match magnitude {
        ..0x400 => (magnitude as f32 / (1 << 24) as f32).to_bits(),
        0x7c00.. => magnitude << 13 | 0x7f80_0000,
        _ => (magnitude << 13) + ((127 - 15) << 23),
    };
    f32::from_bits(value | u32::from(bits & 0x8000) << 16)
}

/// NumPy stores a `long double` as the machine has it: x87's 80 bits, or else IEEE quadruple precision.
fn long_double(bits: u128) -> f64 {
    let (top, significand) = match cfg!(target_arch = "x86_64") {
        true => ((bits >> 64) as u16, bits as u64),
        false => ((bits >> 112) as u16, (bits >> 49) as u64 | 1 << 63),
    };
    let magnitude = significand as f64 / (1u64 << 63) as f64 * 2f64.powi(i32::from(top & 0x7fff) - 16383);
    let is_nan = top & 0x7fff == 0x7fff && significand << 1 != 0;
    (if is_nan { f64::NAN } else { magnitude }).copysign(if top >> 15 == 0 { 1.0 } else { -1.0 })
}

/// ITU-T G.711: a sign, a segment of 3 bits and a step of 4.
fn mu_law(code: u8) -> f32 {
    let (segment, step) = (!code >> 4 & 7, i32::from(!code & 15));
    let magnitude = ((8 * step + 132) << segment) - 132;
    (if code < 0x80 { -magnitude } else { magnitude }) as f32 / 32768.0
}

fn a_law(code: u8) -> f32 {
    let (segment, step) = ((code ^ 0x55) >> 4 & 7, i32::from((code ^ 0x55) & 15));
    let magnitude = if segment == 0 { 16 * step + 8 } else { (16 * step + 264) << (segment - 1) };
    (if code < 0x80 { -magnitude } else { magnitude }) as f32 / 32768.0
}
