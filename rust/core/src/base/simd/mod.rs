//! Vector back ends, chosen at run time.
//!
//! A kernel is written once, as plain loops that the compiler vectorises plus the few byte
//! comparisons of [`Simd`]. [`vectorized!`](crate::vectorized) compiles it for every back end.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

/// Comparisons of 64 bytes at once. Bit `i` of a result stands for byte `i`.
///
/// A value of an implementing type proves that this CPU has the instructions it uses.
pub trait Simd: Copy {
    fn equal(self, a: &[u8; 64], b: &[u8; 64]) -> u64;

    /// The bytes in `low..=high`.
    fn between(self, bytes: &[u8; 64], low: u8, high: u8) -> u64;

    /// Runs `kernel` compiled for this back end. Only inlined code is affected.
    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn find(self, bytes: &[u8; 64], wanted: u8) -> u64 {
        self.equal(bytes, &[wanted; 64])
    }

    /// A quick way to drop the pairs that are equal, if the CPU has one.
    #[inline(always)]
    fn keep_differing(self) -> Option<KeepDiffering> {
        None
    }

    /// Bit `i` of the result says whether an odd number of bits `0..=i` are set.
    #[inline(always)]
    fn running_parity(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }
}

/// Moves the pairs of bytes that differ to the front of both, and says how many there are.
pub type KeepDiffering = fn([&mut [[u8; 64]]; 2]) -> usize;

/// Runs on any CPU.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Portable {
    #[inline(always)]
    fn mask(test: impl Fn(usize) -> bool) -> u64 {
        let flags: [u8; 64] = std::array::from_fn(|i| u8::from(test(i)));
        // The product gathers the low bit of each of eight bytes into the top byte.
        let gather = |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let words = flags.as_chunks::<8>().0.iter().enumerate();
        words.fold(0, |mask, (i, eight)| mask | gather(*eight) << (8 * i))
    }
}

impl Simd for Portable {
    #[inline(always)]
    fn equal(self, a: &[u8; 64], b: &[u8; 64]) -> u64 {
        Self::mask(|i| a[i] == b[i])
    }

    #[inline(always)]
    fn between(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        Self::mask(|i| bytes[i].wrapping_sub(low) <= high - low)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Backend {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl Default for Backend {
    fn default() -> Self {
        Self::Portable(Portable)
    }
}

impl Backend {
    /// The back ends that this CPU can run, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let candidates = [
            Some(Self::Portable(Portable)),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Self::Neon),
        ];
        candidates.into_iter().flatten()
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }
}

/// Evaluates `$kernel` with the instructions of `$backend`, and `$simd` bound to its [`Simd`].
///
/// Whatever the kernel calls in its hot loop must be `#[inline(always)]`.
#[macro_export]
macro_rules! vectorized {
    ($backend:expr, |$simd:pat_param| $kernel:expr) => {{
        use $crate::base::simd::Backend;
        match $backend {
            Backend::Portable(token) => $crate::vectorized!(@on token, $simd, $kernel),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(token) => $crate::vectorized!(@on token, $simd, $kernel),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(token) => $crate::vectorized!(@on token, $simd, $kernel),
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(token) => $crate::vectorized!(@on token, $simd, $kernel),
        }
    }};
    (@on $token:ident, $simd:pat_param, $kernel:expr) => {{
        let $simd = $token;
        $crate::base::simd::Simd::enable($token, #[inline(always)] || $kernel)
    }};
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every 64-bit Arm CPU has `prfm`, which never faults and writes nothing.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(readonly, nostack, preserves_flags),
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Asks for the cache lines of the items of `table` at `indexes`.
#[inline(always)]
pub fn prefetch_each<T>(table: &[T], indexes: &[u32]) {
    indexes.iter().for_each(|&index| prefetch(table.as_ptr().wrapping_add(index as usize)));
}

/// The positions of the set bits of `mask`, lowest first.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_back_end_finds_the_running_parity(bits: u64) {
            let odd: Vec<_> = (0..64).filter(|i| (bits << (63 - i)).count_ones() % 2 == 1).collect();
            for backend in Backend::available() {
                let found = vectorized!(backend, |simd| simd.running_parity(bits));
                prop_assert_eq!(&set_bits(found).collect::<Vec<_>>(), &odd);
            }
        }

        #[test]
        fn every_back_end_agrees_with_a_loop(a: [u8; 64], flip: [bool; 64], x: u8, y: u8) {
            let b: [u8; 64] = std::array::from_fn(|i| a[i] ^ u8::from(flip[i]) << (i % 8));
            let (low, high) = (x.min(y), x.max(y));
            let same: Vec<_> = (0..64).filter(|&i| a[i] == b[i]).collect();
            let inside: Vec<_> = (0..64).filter(|&i| (low..=high).contains(&a[i])).collect();
            for backend in Backend::available() {
                let found =
                    vectorized!(backend, |simd| (simd.equal(&a, &b), simd.between(&a, low, high)));
                prop_assert_eq!(&set_bits(found.0).collect::<Vec<_>>(), &same);
                prop_assert_eq!(&set_bits(found.1).collect::<Vec<_>>(), &inside);
            }
        }
    }
}
