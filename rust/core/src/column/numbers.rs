//! Numbers of any width, byte order and spacing.

use bytemuck::Pod;

use super::Strided;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dtype {
    /// One byte; anything but zero is true.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    /// Held as a float32, whose lower half is 0.
    Bf16,
    F32,
    #[default]
    F64,
}

impl Dtype {
    /// The type that numpy describes by this kind character and size.
    pub fn from_numpy(kind: u8, size: usize) -> Option<Self> {
        use Dtype::*;
        let family: &[Self] = match kind {
            b'b' => &[Bool],
            b'i' => &[I8, I16, I32, I64],
            b'u' => &[U8, U16, U32, U64],
            b'f' => &[F16, F32, F64],
            _ => &[],
        };
        family.iter().copied().find(|dtype| dtype.size() == size)
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::Bf16 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// The nearest value of a float type. A float32 score of 0.7 is at least a threshold of 0.7
    /// only if the threshold is rounded as the score was.
    pub fn rounded(self, value: f64) -> f64 {
        match self {
            Self::F16 => half::f16::from_f64(value).into(),
            Self::Bf16 => half::bf16::from_f32(value as f32).into(),
            Self::F32 => (value as f32).into(),
            _ => value,
        }
    }

    /// The label for a key from [`Numbers::read_keys`].
    pub fn label(self, key: u64) -> Label {
        match self {
            Self::Bool => Label::Bool(key != 0),
            _ if self.is_float() => Label::from_float(f64::from_bits(key)),
            _ => Label::Int(self.whole(key)),
        }
    }

    /// The value of an integer type's key.
    #[inline(always)]
    pub fn whole(self, key: u64) -> i128 {
        if self == Self::U64 { key.into() } else { (key as i64).into() }
    }
}

#[derive(Clone)]
pub struct Numbers<'a> {
    pub items: Strided<'a>,
    pub dtype: Dtype,
    /// Whether the byte order is not this machine's.
    pub swapped: bool,
}

/// The value of a float16, with no branch, so that a loop over many is vectorised.
#[inline(always)]
fn widen_half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let size = match rest {
        ..0x400 => (rest as i32 as f32 / (1 << 24) as f32).to_bits(),
        0x400..0x7c00 => (rest << 13) + (112 << 23),
        _ => rest << 13 | 0xff << 23,
    };
    f32::from_bits(sign | size)
}

/// Fills `$out` from `$this`, with one expression for integers and one for floats widened to f64.
macro_rules! convert {
    ($this:ident, $start:ident, $out:ident, |$int:ident| $of_int:expr, |$real:ident| $of_real:expr) => {
        match $this.dtype {
            Dtype::Bool => $this.gather::<1, _, _>($start, $out, |b: u8| {
                let $int = b.min(1);
                $of_int
            }),
            Dtype::I8 => $this.gather::<1, _, _>($start, $out, |$int: i8| $of_int),
            Dtype::I16 => $this.gather::<2, _, _>($start, $out, |$int: i16| $of_int),
            Dtype::I32 => $this.gather::<4, _, _>($start, $out, |$int: i32| $of_int),
            Dtype::I64 => $this.gather::<8, _, _>($start, $out, |$int: i64| $of_int),
            Dtype::U8 => $this.gather::<1, _, _>($start, $out, |$int: u8| $of_int),
            Dtype::U16 => $this.gather::<2, _, _>($start, $out, |$int: u16| $of_int),
            Dtype::U32 => $this.gather::<4, _, _>($start, $out, |$int: u32| $of_int),
            Dtype::U64 => $this.gather::<8, _, _>($start, $out, |$int: u64| $of_int),
            Dtype::F16 => $this.gather::<2, _, _>($start, $out, |bits: u16| {
                let $real = f64::from(widen_half(bits));
                $of_real
            }),
            Dtype::Bf16 | Dtype::F32 => $this.gather::<4, _, _>($start, $out, |single: f32| {
                let $real = f64::from(single);
                $of_real
            }),
            Dtype::F64 => $this.gather::<8, _, _>($start, $out, |$real: f64| $of_real),
        }
    };
}

impl<'a> Numbers<'a> {
    pub fn from_slice<T: Pod>(values: &'a [T], dtype: Dtype) -> Self {
        let items = Strided::contiguous(bytemuck::cast_slice(values), dtype.size());
        Self { items, dtype, swapped: false }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The values in place, if they are packed, aligned and in this machine's byte order.
    #[inline(always)]
    pub fn as_slice<T: Pod>(&self) -> Option<&'a [T]> {
        bytemuck::try_cast_slice(self.items.as_bytes().filter(|_| !self.swapped)?).ok()
    }

    #[inline(always)]
    fn gather<const N: usize, S: Pod, T>(
        &self,
        start: usize,
        out: &mut [T],
        mut convert: impl FnMut(S) -> T,
    ) {
        if N > 1 && self.swapped {
            self.items.gather(start, out, |mut bytes: [u8; N]| {
                bytes.reverse();
                convert(bytemuck::pod_read_unaligned(&bytes))
            });
        } else {
            self.items
                .gather(start, out, |bytes: [u8; N]| convert(bytemuck::pod_read_unaligned(&bytes)));
        }
    }

    /// Each value as 64 bits that identify it; see [`Dtype::label`].
    #[allow(clippy::unnecessary_cast)]
    pub fn read_keys(&self, start: usize, out: &mut [u64], simd: Backend) {
        vectorized!(simd, |_| convert!(self, start, out, |int| int as u64, |real| real.to_bits()));
    }

    pub fn read_floats(&self, start: usize, out: &mut [f64], simd: Backend) {
        vectorized!(simd, |_| convert!(self, start, out, |int| int as f64, |real| real));
    }

    /// Returns whether every value is whole and above `i32::MIN`, which the others become.
    #[allow(clippy::unnecessary_cast)]
    pub fn read_i32(&self, start: usize, out: &mut [i32], simd: Backend) -> bool {
        // Adding this leaves a small whole number in the low bits, with no conversion instruction.
        const SHIFT: f64 = (3_u64 << 51) as f64;
        vectorized!(simd, |_| {
            convert!(
                self,
                start,
                out,
                |int| {
                    let fits = (int as i128) >= i32::MIN.into() && (int as i128) <= i32::MAX.into();
                    if fits { int as i32 } else { i32::MIN }
                },
                |real| {
                    let shifted = real + SHIFT;
                    let exact = (shifted - SHIFT == real) & (real.abs() <= f64::from(i32::MAX));
                    if exact { shifted.to_bits() as i32 } else { i32::MIN }
                }
            );
            out.iter().fold(i32::MAX, |least, &value| least.min(value)) > i32::MIN
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_float16_has_the_value_that_the_half_crate_gives_it() {
        for bits in 0..=u16::MAX {
            let (found, expected) = (super::widen_half(bits), half::f16::from_bits(bits).to_f32());
            assert!(found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan());
        }
    }
}
