//! Holds every counting kernel, on every back end, to a loop over the rows.

use std::collections::BTreeMap;

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::base::simd::Backend;
use hitmiss_core::column::{Column, Dtype, Numbers};
use hitmiss_core::labels::Label;
use hitmiss_core::tally::Batch;
use hitmiss_core::tally::Tally;
use hitmiss_core::tasks::labels::{LabelSpec, LabelState};
use hitmiss_core::tasks::state::Counts;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DTYPES: [Dtype; 9] = {
    use Dtype::*;
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64]
};

/// The bytes of `values` cut to `dtype`, in words so that they are aligned, and what they then mean.
fn stored(values: &[i64], dtype: Dtype) -> (Vec<u64>, Vec<i128>) {
    let (size, mut words) = (dtype.size(), vec![0_u64; values.len()]);
    let items = bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_mut(size);
    items.zip(values).for_each(|(item, value)| item.copy_from_slice(&value.to_le_bytes()[..size]));
    let unused = 128 - 8 * size;
    let meant = values.iter().map(|&value| match dtype {
        Dtype::Bool => i128::from(value as u8 != 0),
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => i128::from(value) << unused >> unused,
        _ => ((value as u128) << unused >> unused) as i128,
    });
    (words, meant.collect())
}

fn count(runtime: &Runtime, sides: [(&[u64], Dtype); 2]) -> LabelState {
    let [truth, pred] = sides.map(|(words, dtype)| {
        let bytes = &bytemuck::cast_slice::<_, u8>(words)[..words.len() * dtype.size()];
        Column::Numbers(Numbers::from_slice(bytes, dtype))
    });
    let batch = Batch { truth: Some(truth), preds: vec![pred], ..Batch::default() };
    Tally::count(&LabelState::new(LabelSpec::default()), runtime, &batch).unwrap()
}

fn cells(runtime: &Runtime, state: &LabelState) -> BTreeMap<[i128; 2], u64> {
    let view = state.view(runtime, 0, 0).unwrap();
    let value = |code: u32| match view.labels[code as usize] {
        Label::Bool(value) => value.into(),
        Label::Int(value) => value,
        _ => panic!("only numbers were counted"),
    };
    view.flat.iter().map(|e| ([value(e.cell.truth()), value(e.cell.a())], e.sums.rows)).collect()
}

/// Stretches of rows, each with its own range of labels and length of runs.
fn rows() -> impl Strategy<Value = [Vec<i64>; 2]> {
    let base = prop::sample::select(vec![0, 0, 0, 1, -1, -100, 120, 250, 32_700, i32::MAX.into()]);
    let labels = prop::sample::select(vec![1_u64, 2, 2, 3, 20, 252, 256, 300, 3000]);
    let stretch = (base, labels, prop::sample::select(vec![1, 1, 7, 200]), 0..9000_usize);
    (prop::collection::vec(stretch, 1..4), any::<u64>()).prop_map(|(stretches, mut state)| {
        let mut draw = |below: u64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            ((state >> 33) % below) as i64
        };
        let mut sides = [Vec::new(), Vec::new()];
        for (base, labels, run, len) in stretches {
            for _ in 0..len.div_ceil(run) {
                let truth = base + draw(labels);
                let pred = if draw(4) == 0 { base + draw(labels) } else { truth };
                sides[0].extend(std::iter::repeat_n(truth, run));
                sides[1].extend(std::iter::repeat_n(pred, run));
            }
        }
        sides
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_kernel_agrees_with_a_loop(sides in rows(), first in 0..9_usize, second in 0..18_usize) {
        let dtypes = [DTYPES[first], *DTYPES.get(second).unwrap_or(&DTYPES[first])];
        let [(truth, truths), (pred, preds)] = [0, 1].map(|i| stored(&sides[i], dtypes[i]));
        let mut expected = BTreeMap::new();
        truths.iter().zip(preds).for_each(|(&t, p)| *expected.entry([t, p]).or_insert(0) += 1);
        for backend in Backend::available() {
            let runtime = Runtime::new(2, backend);
            let state = count(&runtime, [(&truth, dtypes[0]), (&pred, dtypes[1])]);
            prop_assert!(cells(&runtime, &state) == expected, "on {}", backend.name());
        }
    }

    #[test]
    fn a_file_altered_under_a_valid_checksum_never_panics(place: usize, byte: u8) {
        let runtime = Runtime::new(1, Backend::best());
        let state = count(&runtime, [(&[1, 2, 300], Dtype::I64), (&[1, 1, 2], Dtype::I64)]);
        let mut bytes = state.to_bytes(&runtime).unwrap();
        let reloaded = LabelState::from_bytes(&runtime, &bytes).unwrap();
        prop_assert_eq!(cells(&runtime, &reloaded), cells(&runtime, &state));
        let body = bytes.len() - 4;
        bytes[place % body] = byte;
        let checksum = crc32fast::hash(&bytes[..body]);
        bytes[body..].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(altered) = LabelState::from_bytes(&runtime, &bytes) {
            prop_assert!(altered.view(&runtime, 0, 0).is_ok());
        }
    }
}
