//! The steps of sorting in AVX-512 registers.
//!
//! A register is addressed as sixteen 32-bit words, so one piece of code serves both widths.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::Word;

type Register = __m512i;

super::quicksort::quicksort!("avx512f,bmi2,popcnt");

/// The mask of the words that the first `len` keys of a register take.
#[inline(always)]
fn words<K: Word>(len: usize) -> u16 {
    ((1_u32 << (len.min(K::LANES) * 16 / K::LANES)) - 1) as u16
}

/// The first keys, and then the greatest key in any lanes that are left.
#[inline]
#[target_feature(enable = "avx512f,bmi2")]
fn load<K: Word>(keys: &[K]) -> __m512i {
    // SAFETY: the mask admits only words of `keys`.
    unsafe {
        _mm512_mask_loadu_epi32(_mm512_set1_epi32(-1), words::<K>(keys.len()), keys.as_ptr().cast())
    }
}

#[inline]
#[target_feature(enable = "avx512f,bmi2")]
fn store<K: Word>(keys: &mut [K], register: __m512i) {
    // SAFETY: the mask admits only words of `keys`.
    unsafe { _mm512_mask_storeu_epi32(keys.as_mut_ptr().cast(), words::<K>(keys.len()), register) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn compress<K: Word>(lanes: u16, register: __m512i) -> __m512i {
    match K::IS_WIDE {
        true => _mm512_mask_compress_epi64(register, lanes as u8, register),
        false => _mm512_mask_compress_epi32(register, lanes, register),
    }
}

/// The mask of the lanes that stand in `RELATION` to `key`.
#[inline]
#[target_feature(enable = "avx512f")]
fn compare<K: Word, const RELATION: i32>(register: __m512i, key: u64) -> u16 {
    match K::IS_WIDE {
        true => _mm512_cmp_epu64_mask::<RELATION>(register, _mm512_set1_epi64(key as i64)).into(),
        false => _mm512_cmp_epu32_mask::<RELATION>(register, _mm512_set1_epi32(key as i32)),
    }
}

/// See [`super::rank_among`].
#[inline]
#[target_feature(enable = "avx512f,bmi2,popcnt")]
pub fn rank_among<K: Word>(keys: &[K; 16], key: K) -> [u32; 2] {
    let (mut before, mut within) = (0, 0);
    for i in 0..16 / K::LANES {
        let register = load(&keys[i * K::LANES..]);
        before += compare::<K, _MM_CMPINT_LT>(register, key.into()).count_ones();
        within += compare::<K, _MM_CMPINT_LE>(register, key.into()).count_ones();
    }
    [before, within]
}

/// See [`super::deal`].
#[target_feature(enable = "avx512f,bmi2,popcnt")]
pub fn deal<K: Word>(keys: &[K], classes: &[u32], sides: [&mut [K]; 2]) -> [usize; 2] {
    let mut ends = [0; 2];
    for (keys, classes) in keys.chunks(K::LANES).zip(classes.chunks(K::LANES)) {
        let (register, classes) = (load(keys), load(classes));
        for side in 0..2 {
            let lanes = _mm512_cmpeq_epi32_mask(classes, _mm512_set1_epi32(side as i32));
            store(&mut sides[side][ends[side]..][..K::LANES], compress::<K>(lanes, register));
            ends[side] += lanes.count_ones() as usize;
        }
    }
    ends
}

/// Of the first `count` keys, writes those below `pivot` from `low` on, and the others up to `high`.
/// Returns how many were below.
///
/// # Safety
///
/// There must be room for a register from `low`, and for one before `high`.
#[inline]
#[target_feature(enable = "avx512f,bmi2,popcnt")]
unsafe fn store_apart<K: Word>(
    register: Register,
    count: usize,
    pivot: u64,
    [low, high]: [*mut K; 2],
) -> usize {
    let below = compare::<K, _MM_CMPINT_LT>(register, pivot) & ((1_u32 << count) - 1) as u16;
    let above = count - below.count_ones() as usize;
    // SAFETY: the caller vouches for the room.
    unsafe {
        _mm512_storeu_si512(low.cast(), compress::<K>(below, register));
        let upper = compress::<K>(!below, register);
        _mm512_mask_storeu_epi32(high.sub(above).cast(), words::<K>(above), upper);
    }
    count - above
}

/// Orders each pair of keys whose positions differ in the bits of `FLIP`.
#[inline]
#[target_feature(enable = "avx512f")]
fn exchange<K: Word, const N: usize, const FLIP: usize>(all: [__m512i; N]) -> [__m512i; N] {
    let (across, within) = (FLIP / K::LANES, FLIP % K::LANES * (16 / K::LANES));
    if across >= N {
        return all;
    }
    let order = _mm512_xor_si512(
        cast([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15_u32]),
        _mm512_set1_epi32(within as i32),
    );
    let mut next = all;
    for i in 0..N {
        let (own, other) = (all[i], _mm512_permutexvar_epi32(order, all[i ^ across]));
        let (least, most) = match K::IS_WIDE {
            true => (_mm512_min_epu64(own, other), _mm512_max_epu64(own, other)),
            false => (_mm512_min_epu32(own, other), _mm512_max_epu32(own, other)),
        };
        if across == 0 {
            let later = [0xaaaa, 0xcccc, 0xf0f0, 0xff00][within.ilog2() as usize];
            next[i] = _mm512_mask_blend_epi32(later, least, most);
        } else if i < i ^ across {
            (next[i], next[i ^ across]) = (least, _mm512_permutexvar_epi32(order, most));
        }
    }
    next
}
