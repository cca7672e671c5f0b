//! Cells as keys of as few bits as their codes need, and what a key carries.

use crate::tally::cells::axis;
use crate::tally::{Cell, Sums};

/// Where each code of a cell lies in a key. Keys sort as cells do.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Packing {
    pub shifts: [u32; 5],
    masks: [u32; 5],
    pub bits: u32,
    /// Whether the cells are of one system, so that its prediction is kept once.
    single: bool,
}

impl Packing {
    /// For codes below `sizes`, if they fit a key. A column that is absent has size 0.
    pub fn of(sizes: [usize; 5]) -> Option<Self> {
        let widths = sizes.map(|size| size.next_power_of_two().ilog2());
        let shifts = std::array::from_fn(|i| widths[i + 1..].iter().sum());
        let masks = widths.map(|width| ((1_u64 << width) - 1) as u32);
        let bits = widths.iter().sum();
        (bits < 64).then_some(Self { shifts, masks, bits, single: sizes[axis::B] == 0 })
    }

    #[inline(always)]
    pub fn key(&self, cell: Cell) -> u64 {
        let codes = cell.codes();
        (0..5).fold(0, |key, i| key | u64::from(codes[i] & self.masks[i]) << self.shifts[i])
    }

    #[inline(always)]
    pub fn cell(&self, key: u64) -> Cell {
        let code = |i: usize| (key >> self.shifts[i]) as u32 & self.masks[i];
        let b = code(if self.single { axis::A } else { axis::B });
        Cell::new(code(axis::SLICE), code(axis::GROUP), code(axis::TRUTH), code(axis::A), b)
    }
}

/// `()` stands for a row, `f64` for a row with a weight, and a count for that many rows.
pub trait Amount: Copy + bytemuck::Zeroable + Send + Sync {
    const WEIGHTED: bool;

    fn sums(self) -> Sums;
}

macro_rules! amounts {
    ($($type:ty: $weighted:literal, |$amount:pat_param| $sums:expr;)*) => {$(
        impl Amount for $type {
            const WEIGHTED: bool = $weighted;

            #[inline(always)]
            fn sums(self) -> Sums {
                let $amount = self;
                $sums
            }
        }
    )*};
}

amounts! {
    (): false, |()| Sums::unweighted(1);
    u32: false, |rows| Sums::unweighted(rows.into());
    u64: false, |rows| Sums::unweighted(rows);
    f64: true, |mass| Sums { rows: 1, mass, squares: mass * mass };
    Sums: true, |sums| sums;
}
