//! The steps of sorting in AVX2 registers.
//!
//! Only `deal` takes 64-bit keys. With four to a register, the radix sort beats a quicksort.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::Word;

type Register = __m256i;

super::quicksort::quicksort!("avx2,bmi2,popcnt");

const POSITIONS: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

/// For each byte, the positions of its set bits in order, and then those of its clear bits.
static SET_BITS_FIRST: [[u8; 8]; 256] = {
    let (mut table, mut step) = ([[0; 8]; 256], 0);
    while step < 256 * 8 {
        let (byte, bit) = ((step / 8) as u8, step as u8 % 8);
        let set_before = (byte & ((1 << bit) - 1)).count_ones();
        let place = match byte >> bit & 1 {
            1 => set_before,
            _ => byte.count_ones() + bit as u32 - set_before,
        };
        table[step / 8][place as usize] = bit;
        step += 1;
    }
    table
};

/// All ones in the words that the first `len` keys of a register take.
#[inline]
#[target_feature(enable = "avx2")]
fn words<K: Word>(len: usize) -> Register {
    let words = len.min(lanes::<K>()) * size_of::<K>() / 4;
    _mm256_cmpgt_epi32(_mm256_set1_epi32(words as i32), cast(POSITIONS))
}

/// The first keys, and then the greatest key in any lanes that are left.
#[inline]
#[target_feature(enable = "avx2")]
fn load<K: Word>(keys: &[K]) -> Register {
    let wanted = words::<K>(keys.len());
    // SAFETY: the mask admits only words of `keys`.
    let register = unsafe { _mm256_maskload_epi32(keys.as_ptr().cast(), wanted) };
    _mm256_or_si256(register, _mm256_xor_si256(wanted, _mm256_set1_epi32(-1)))
}

/// A masked store would be slow on AMD's CPUs.
#[inline]
#[target_feature(enable = "avx2")]
fn store<K: Word>(keys: &mut [K], register: Register) {
    let (bytes, all) = (bytemuck::cast_slice_mut(keys), cast::<_, [u8; 32]>(register));
    match bytes.len() {
        0 => {}
        32.. => bytes[..32].copy_from_slice(&all),
        len => bytes.copy_from_slice(&all[..len]),
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn bits(words: Register) -> u8 {
    _mm256_movemask_ps(cast(words)) as u8
}

/// The words that `first` marks, and then the others.
#[inline]
#[target_feature(enable = "avx2")]
fn reorder(register: Register, first: u8) -> Register {
    let order = _mm256_cvtepu8_epi32(cast([SET_BITS_FIRST[usize::from(first)], [0; 8]]));
    _mm256_permutevar8x32_epi32(register, order)
}

/// See [`super::deal`].
#[target_feature(enable = "avx2,popcnt")]
pub fn deal<K: Word>(keys: &[K], classes: &[u32], sides: [&mut [K]; 2]) -> [usize; 2] {
    let (mut ends, lanes) = ([0; 2], lanes::<K>());
    for (keys, classes) in keys.chunks(lanes).zip(classes.chunks(lanes)) {
        let (register, mut classes) = (load(keys), load(classes));
        if K::IS_WIDE {
            classes = _mm256_permutevar8x32_epi32(classes, cast(POSITIONS.map(|word| word / 2)));
        }
        for side in 0..2 {
            let words = bits(_mm256_cmpeq_epi32(classes, _mm256_set1_epi32(side as i32)));
            store(&mut sides[side][ends[side]..][..lanes], reorder(register, words));
            ends[side] += words.count_ones() as usize * lanes / 8;
        }
    }
    ends
}

/// Of the first `count` keys, writes those below `pivot` from `low` on, and the others up to `high`.
/// Returns how many were below.
///
/// # Safety
///
/// There must be room for a register from `low`, and for one before `high`. Both are written whole,
/// so the result is right only if the two places are apart or the same.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
unsafe fn store_apart<K: Word>(
    register: Register,
    count: usize,
    pivot: u64,
    [low, high]: [*mut K; 2],
) -> usize {
    assert!(!K::IS_WIDE);
    let (unused, pivot) = ((0xff_u32 << count) as u8, _mm256_set1_epi32(pivot as i32));
    let below = !(bits(_mm256_cmpeq_epi32(_mm256_max_epu32(register, pivot), register)) | unused);
    let ordered = reorder(register, below | unused);
    // SAFETY: the caller vouches for the room.
    unsafe {
        _mm256_storeu_si256(low.cast(), ordered);
        _mm256_storeu_si256(high.sub(lanes::<K>()).cast(), ordered);
    }
    below.count_ones() as usize
}

/// Orders each pair of keys whose positions differ in the bits of `FLIP`.
#[inline]
#[target_feature(enable = "avx2")]
fn exchange<K: Word, const N: usize, const FLIP: usize>(all: [Register; N]) -> [Register; N] {
    let (across, within) = (FLIP / lanes::<K>(), FLIP % lanes::<K>());
    if across >= N {
        return all;
    }
    let order = _mm256_xor_si256(cast(POSITIONS), _mm256_set1_epi32(within as i32));
    let mut next = all;
    for i in 0..N {
        let (own, other) = (all[i], _mm256_permutevar8x32_epi32(all[i ^ across], order));
        let (least, most) = (_mm256_min_epu32(own, other), _mm256_max_epu32(own, other));
        if across == 0 {
            next[i] = match within.ilog2() {
                0 => _mm256_blend_epi32::<0xaa>(least, most),
                1 => _mm256_blend_epi32::<0xcc>(least, most),
                _ => _mm256_blend_epi32::<0xf0>(least, most),
            };
        } else if i < i ^ across {
            (next[i], next[i ^ across]) = (least, _mm256_permutevar8x32_epi32(most, order));
        }
    }
    next
}
