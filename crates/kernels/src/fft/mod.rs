//! Fourier transforms.

/// Whether `length` is made of primes that the transform has butterflies for.
pub fn supports(length: usize) -> bool {
    let rest = [2, 3, 5, 7, 11, 13].iter().fold(length.max(1), |mut rest, prime| {
        while rest % prime == 0 {
            rest /= prime;
        }
        rest
    });
    length > 0 && rest == 1
}
