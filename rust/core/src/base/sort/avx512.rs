//! A quicksort of bare 32-bit or 64-bit keys in AVX-512 registers.
//!
//! A register is addressed as sixteen 32-bit words, so one piece of code serves both widths.

use std::arch::x86_64::*;
use std::array::from_fn;

use bytemuck::cast;

use super::Word;

/// How many registers a partition reads from one end at a time.
const STRIDE: usize = 8;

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

/// Moves the keys below `pivot` to the front, and returns how many they are.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
fn partition<K: Word>(keys: &mut [K], pivot: u64) -> usize {
    let (len, step, base) = (keys.len(), STRIDE * K::LANES, keys.as_mut_ptr());
    assert!(len >= 2 * step);
    let (mut low, mut high) = (0, len);
    // SAFETY: every call below reads `LANES` keys within `0..len`.
    let read = |at: usize| unsafe { _mm512_loadu_si512(base.add(at).cast()) };
    let put = |register: __m512i, count: usize, low: &mut usize, high: &mut usize| {
        let below = compare::<K, _MM_CMPINT_LT>(register, pivot) & ((1_u32 << count) - 1) as u16;
        let above = count - below.count_ones() as usize;
        *high -= above;
        // SAFETY: keys that were read and not yet put leave room for a register from `low`, and
        // for `above` keys before the old `high`.
        unsafe {
            _mm512_storeu_si512(base.add(*low).cast(), compress::<K>(below, register));
            let upper = compress::<K>(!below, register);
            _mm512_mask_storeu_epi32(base.add(*high).cast(), words::<K>(above), upper);
        }
        *low += count - above;
    };
    // Holding back both ends leaves room for two strides. The end with less room is read next, so
    // each has room for all that was read.
    let held: [__m512i; 2 * STRIDE] =
        from_fn(|i| read(i * K::LANES + if i < STRIDE { 0 } else { len - 2 * step }));
    let (mut front, mut back) = (step + len % K::LANES, len - step);
    put(read(step), len % K::LANES, &mut low, &mut high);
    while front < back {
        let size = if back - front >= step { step } else { K::LANES };
        let at = if front - low <= high - back { front } else { back - size };
        (front, back) = if at == front { (front + size, back) } else { (front, at) };
        if size == step {
            for register in from_fn::<_, STRIDE, _>(|i| read(at + i * K::LANES)) {
                put(register, K::LANES, &mut low, &mut high);
            }
        } else {
            put(read(at), K::LANES, &mut low, &mut high);
        }
    }
    for register in held {
        put(register, K::LANES, &mut low, &mut high);
    }
    low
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

/// Sorts keys that fit in `N` registers with a bitonic network.
#[target_feature(enable = "avx512f,bmi2")]
fn sort_few<K: Word, const N: usize>(keys: &mut [K]) {
    let (len, mut all) = (keys.len(), [_mm512_setzero_si512(); N]);
    for (i, register) in all.iter_mut().enumerate() {
        *register = load(&keys[len.min(i * K::LANES)..]);
    }
    macro_rules! merges {
        ($($size:literal: $($flip:literal)+;)+) => {
            $(if const { $size <= N * K::LANES } { $(all = exchange::<K, N, $flip>(all);)+ })+
        };
    }
    merges! {
        2: 1; 4: 3 1; 8: 7 2 1; 16: 15 4 2 1; 32: 31 8 4 2 1; 64: 63 16 8 4 2 1;
        128: 127 32 16 8 4 2 1; 256: 255 64 32 16 8 4 2 1;
    }
    for (i, register) in all.into_iter().enumerate() {
        store(&mut keys[len.min(i * K::LANES)..], register);
    }
}

/// Parts more than sixteen registers of keys into lower and higher ones. Any keys between the two
/// parts are in their places.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
pub fn halve<K: Word>(keys: &mut [K]) -> [&mut [K]; 2] {
    let mut sample: [K; 16] = from_fn(|i| keys[(2 * i + 1) * keys.len() / 32]);
    if K::IS_WIDE {
        sort_few::<K, 2>(&mut sample)
    } else {
        sort_few::<K, 1>(&mut sample)
    }
    let pivot: u64 = sample[8].into();
    match partition(keys, pivot) {
        0 if pivot == u64::MAX >> (64 - 8 * size_of::<K>()) => [&mut [], &mut []],
        0 => {
            let equal = partition(keys, pivot + 1);
            [&mut [], &mut keys[equal..]]
        }
        below => keys.split_at_mut(below).into(),
    }
}

/// After `depth` halvings the standard sort takes over, so no order of keys takes quadratic time.
#[target_feature(enable = "avx512f,bmi2,popcnt")]
pub fn sort<K: Word>(keys: &mut [K], depth: u32) {
    match keys.len().div_ceil(K::LANES) {
        0 => {}
        1..=4 => sort_few::<K, 4>(keys),
        5..=8 => sort_few::<K, 8>(keys),
        9..=16 => sort_few::<K, 16>(keys),
        _ if depth == 0 => keys.sort_unstable(),
        _ => halve(keys).into_iter().for_each(|part| sort(part, depth - 1)),
    }
}
