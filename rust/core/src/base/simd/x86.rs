//! AVX2 and AVX-512.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{KeepDiffering, Simd};

/// Declares a token type that exists only where the CPU has all of `$feature`.
macro_rules! token {
    ($name:ident: $($feature:tt),+) => {
        #[derive(Clone, Copy, Debug)]
        pub struct $name(());

        impl $name {
            pub(super) fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
            }

            $(#[target_feature(enable = $feature)])+
            fn with_features<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
        }
    };
}

token!(Avx2: "avx2", "bmi1", "bmi2", "lzcnt", "popcnt", "pclmulqdq");
token!(Avx512: "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt", "pclmulqdq");

/// The methods of [`Simd`] that are the same for both.
macro_rules! shared_methods {
    () => {
        #[inline(always)]
        fn running_parity(self, bits: u64) -> u64 {
            // SAFETY: `detect` found PCLMULQDQ.
            cast::<_, [u64; 2]>(unsafe {
                _mm_clmulepi64_si128::<0>(cast([bits, 0]), cast([u64::MAX; 2]))
            })[0]
        }

        #[inline(always)]
        fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
            // SAFETY: `detect` found every feature that `with_features` enables.
            unsafe { Self::with_features(kernel) }
        }
    };
}

impl Simd for Avx2 {
    #[inline(always)]
    fn equal(self, a: &[u8; 64], b: &[u8; 64]) -> u64 {
        let (a, b): ([__m256i; 2], [__m256i; 2]) = (cast(*a), cast(*b));
        // SAFETY: `detect` found AVX2.
        let (low, high) = unsafe {
            let (low, high) = (_mm256_cmpeq_epi8(a[0], b[0]), _mm256_cmpeq_epi8(a[1], b[1]));
            (_mm256_movemask_epi8(low), _mm256_movemask_epi8(high))
        };
        u64::from(low as u32) | u64::from(high as u32) << 32
    }

    #[inline(always)]
    fn between(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        let halves: [__m256i; 2] = cast(*bytes);
        let (low, high): (__m256i, __m256i) = (cast([low; 32]), cast([high; 32]));
        // SAFETY: `detect` found AVX2.
        let clamped = unsafe {
            let first = _mm256_min_epu8(_mm256_max_epu8(halves[0], low), high);
            [first, _mm256_min_epu8(_mm256_max_epu8(halves[1], low), high)]
        };
        self.equal(bytes, &cast(clamped))
    }

    shared_methods!();
}

impl Simd for Avx512 {
    #[inline(always)]
    fn equal(self, a: &[u8; 64], b: &[u8; 64]) -> u64 {
        // SAFETY: `detect` found AVX-512BW.
        unsafe { _mm512_cmpeq_epi8_mask(cast(*a), cast(*b)) }
    }

    #[inline(always)]
    fn between(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        let (bytes, low, span) = (cast(*bytes), cast([low; 64]), cast([high - low; 64]));
        // SAFETY: `detect` found AVX-512BW.
        unsafe { _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes, low), span) }
    }

    #[inline(always)]
    fn keep_differing(self) -> Option<KeepDiffering> {
        // SAFETY: `detect` found AVX-512BW and POPCNT, and only a CPU with VBMI2 gets this function.
        let keep: KeepDiffering = |pairs| unsafe { compress_differing(pairs) };
        is_x86_feature_detected!("avx512vbmi2").then_some(keep)
    }

    shared_methods!();
}

#[target_feature(enable = "avx512bw,avx512vbmi2,popcnt")]
fn compress_differing([a, b]: [&mut [[u8; 64]]; 2]) -> usize {
    let mut kept = 0;
    for line in 0..a.len().min(b.len()) {
        let (x, y) = (cast(a[line]), cast(b[line]));
        let differ = _mm512_cmpneq_epi8_mask(x, y);
        for (out, bytes) in [(&mut *a, x), (&mut *b, y)] {
            let packed: [u8; 64] = cast(_mm512_maskz_compress_epi8(differ, bytes));
            out.as_flattened_mut()[kept..kept + 64].copy_from_slice(&packed);
        }
        kept += differ.count_ones() as usize;
    }
    kept
}
