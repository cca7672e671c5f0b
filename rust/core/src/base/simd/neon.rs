//! NEON, on 64-bit Arm.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::Simd;

#[derive(Clone, Copy, Debug)]
pub struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    /// NEON has no mask instruction: give each lane its bit, then add neighbours three times.
    #[inline(always)]
    fn mask(self, lanes: [uint8x16_t; 4]) -> u64 {
        let bits: uint8x16_t = cast([0x8040_2010_0804_0201_u64; 2]);
        // SAFETY: `detect` found NEON.
        let sums = unsafe {
            let [a, b, c, d] = lanes.map(|lane| vandq_u8(lane, bits));
            let quads = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vpaddq_u8(quads, quads)
        };
        cast::<_, [u64; 2]>(sums)[0]
    }
}

impl Simd for Neon {
    #[inline(always)]
    fn equal(self, a: &[u8; 64], b: &[u8; 64]) -> u64 {
        let (a, b): ([uint8x16_t; 4], [uint8x16_t; 4]) = (cast(*a), cast(*b));
        // SAFETY: `detect` found NEON.
        self.mask(std::array::from_fn(|i| unsafe { vceqq_u8(a[i], b[i]) }))
    }

    #[inline(always)]
    fn between(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        let quarters: [uint8x16_t; 4] = cast(*bytes);
        let (low, span) = (cast([low; 16]), cast([high - low; 16]));
        // SAFETY: `detect` found NEON.
        self.mask(quarters.map(|quarter| unsafe { vcleq_u8(vsubq_u8(quarter, low), span) }))
    }
}
