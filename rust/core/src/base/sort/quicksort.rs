//! A quicksort of bare 32-bit or 64-bit keys in vector registers.
//!
//! A partition compares a register of keys with the pivot, and writes the lower and the higher ones to
//! the two ends. Short runs are sorted in registers by a network (Bramas 2017; Blacher et al. 2022).

/// Defines `halve` and `sort` in a module that has `Register`, `load`, `store`, `store_apart` and
/// `exchange`. It is a macro because a function's target features cannot be generic.
macro_rules! quicksort {
    ($features:literal) => {
        /// How many registers a partition reads from one end at a time.
        const STRIDE: usize = 8;

        const fn lanes<K>() -> usize {
            size_of::<Register>() / size_of::<K>()
        }

        /// Moves the keys below `pivot` to the front, and returns how many they are.
        #[target_feature(enable = $features)]
        fn partition<K: Word>(keys: &mut [K], pivot: u64) -> usize {
            let lanes = lanes::<K>();
            let (len, step, base) = (keys.len(), STRIDE * lanes, keys.as_mut_ptr());
            assert!(len >= 2 * step);
            let (mut low, mut high) = (0, len);
            // SAFETY: every call below reads `lanes` keys within `0..len`.
            let read = |at: usize| unsafe { base.add(at).cast::<Register>().read_unaligned() };
            let put = |register, count: usize, low: &mut usize, high: &mut usize| {
                // SAFETY: keys that were read and not yet put leave room for a register from `low` and
                // for one before `high`, and those two places are apart or the same.
                let below = unsafe {
                    store_apart(register, count, pivot, [base.add(*low), base.add(*high)])
                };
                (*low, *high) = (*low + below, *high - (count - below));
            };
            // Holding back both ends leaves room for two strides. The end with less room is read next, so
            // each has room for all that was read.
            let held: [Register; 2 * STRIDE] = std::array::from_fn(|i| {
                read(i * lanes + if i < STRIDE { 0 } else { len - 2 * step })
            });
            let (mut front, mut back) = (step + len % lanes, len - step);
            put(read(step), len % lanes, &mut low, &mut high);
            while front < back {
                let size = if back - front >= step { step } else { lanes };
                let at = if front - low <= high - back { front } else { back - size };
                (front, back) = if at == front { (front + size, back) } else { (front, at) };
                if size == step {
                    for register in std::array::from_fn::<_, STRIDE, _>(|i| read(at + i * lanes)) {
                        put(register, lanes, &mut low, &mut high);
                    }
                } else {
                    put(read(at), lanes, &mut low, &mut high);
                }
            }
            for register in held {
                put(register, lanes, &mut low, &mut high);
            }
            low
        }

        /// Sorts keys that fit in `N` registers with a bitonic network.
        #[target_feature(enable = $features)]
        fn sort_few<K: Word, const N: usize>(keys: &mut [K]) {
            let (len, mut all) = (keys.len(), [load::<K>(&[]); N]);
            for (i, register) in all.iter_mut().enumerate() {
                *register = load(&keys[len.min(i * lanes::<K>())..]);
            }
            super::quicksort::network!(all, K, N);
            for (i, register) in all.into_iter().enumerate() {
                store(&mut keys[len.min(i * lanes::<K>())..], register);
            }
        }

        /// Parts more than sixteen registers of keys into lower and higher ones. Any keys between the two
        /// parts are in their places.
        #[target_feature(enable = $features)]
        pub fn halve<K: Word>(keys: &mut [K]) -> [&mut [K]; 2] {
            let mut sample: [K; 16] = std::array::from_fn(|i| keys[(2 * i + 1) * keys.len() / 32]);
            match 16 / lanes::<K>() {
                1 => sort_few::<K, 1>(&mut sample),
                _ => sort_few::<K, 2>(&mut sample),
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
        #[target_feature(enable = $features)]
        pub fn sort<K: Word>(keys: &mut [K], depth: u32) {
            match keys.len().div_ceil(lanes::<K>()) {
                0 => {}
                1..=4 => sort_few::<K, 4>(keys),
                5..=8 => sort_few::<K, 8>(keys),
                9..=16 => sort_few::<K, 16>(keys),
                _ if depth == 0 => keys.sort_unstable(),
                _ => halve(keys).into_iter().for_each(|part| sort(part, depth - 1)),
            }
        }
    };
}

/// The steps of a bitonic network, for each size of run that `N` registers can hold.
macro_rules! network {
    ($all:ident, $K:ty, $N:ident) => {
        super::quicksort::network! {
            $all, $K, $N,
            2: 1; 4: 3 1; 8: 7 2 1; 16: 15 4 2 1; 32: 31 8 4 2 1; 64: 63 16 8 4 2 1;
            128: 127 32 16 8 4 2 1; 256: 255 64 32 16 8 4 2 1;
        }
    };
    ($all:ident, $K:ty, $N:ident, $($size:literal: $($flip:literal)+;)+) => {
        $(if const { $size <= $N * lanes::<$K>() } { $($all = exchange::<$K, $N, $flip>($all);)+ })+
    };
}

pub(super) use {network, quicksort};
