//! The values that saved files are made of. Reading trusts nothing, not even after the checksum.

use crate::prelude::*;

pub(super) fn damaged() -> Error {
    Error::input("the file is damaged or cut short; restore it from a copy, or make it again")
}

pub struct Writer(pub(super) Vec<u8>);

impl Writer {
    /// Seven bits to a byte, lowest first.
    pub fn number(&mut self, value: impl Into<u128>) {
        let mut value = value.into();
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub fn signed(&mut self, value: i128) {
        self.number((value << 1 ^ value >> 127) as u128);
    }

    pub fn float(&mut self, value: f64) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn single(&mut self, value: f32) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend(text.as_bytes());
    }

    pub fn label(&mut self, label: &Label) {
        match label {
            Label::Bool(value) => self.number(*value),
            Label::Missing => self.number(2_u8),
            Label::Int(value) => {
                self.number(3_u8);
                self.signed(*value);
            }
            Label::Fraction(_) => {
                self.number(4_u8);
                self.float(label.to_float().unwrap_or(f64::NAN));
            }
            Label::Text(text) => {
                self.number(5_u8);
                self.text(text);
            }
        }
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.number(items.len() as u64);
        items.for_each(|item| write(self, item));
    }

    pub fn labels(&mut self, labels: &[Label]) {
        self.list(labels, Self::label);
    }
}

pub struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    /// Fails as a damaged file unless `holds`.
    pub fn require(holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(damaged()) }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(damaged)
    }

    pub fn number<T: TryFrom<u128>>(&mut self) -> Result<T> {
        let mut value = 0;
        for shift in (0..128).step_by(7) {
            let byte = self.take(1)?[0];
            value |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(value).map_err(|_| damaged());
            }
        }
        Err(damaged())
    }

    /// A number below `limit`.
    pub fn index(&mut self, limit: usize) -> Result<usize> {
        self.number().and_then(|index| Self::require(index < limit).map(|()| index))
    }

    pub fn choice<T: Copy>(&mut self, all: &[(&str, T)]) -> Result<T> {
        Ok(all[self.index(all.len())?].1)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.index(2)? == 1)
    }

    pub fn signed<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let folded: u128 = self.number()?;
        T::try_from((folded >> 1) as i128 ^ -((folded & 1) as i128)).map_err(|_| damaged())
    }

    pub fn float(&mut self) -> Result<f64> {
        self.take(8)?.try_into().map(f64::from_le_bytes).map_err(|_| damaged())
    }

    /// A sum of weights.
    pub fn amount(&mut self) -> Result<f64> {
        let amount = self.float()?;
        Self::require(amount.is_finite() && amount >= 0.0).map(|()| amount)
    }

    /// Finite ones.
    pub fn singles(&mut self, count: usize) -> Result<impl Iterator<Item = f32> + use<'a>> {
        let (items, _) = self.take(count.saturating_mul(4))?.as_chunks();
        let values = items.iter().map(|bytes| f32::from_le_bytes(*bytes));
        Self::require(values.clone().all(f32::is_finite)).map(|()| values)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        let len = self.number()?;
        std::str::from_utf8(self.take(len)?).map_err(|_| damaged())
    }

    pub fn label(&mut self) -> Result<Label> {
        Ok(match self.index(6)? {
            tag @ 0..2 => Label::Bool(tag == 1),
            2 => Label::Missing,
            3 => Label::Int(self.signed()?),
            4 => Label::from_float(self.float()?),
            _ => Label::text(self.text()?),
        })
    }

    /// Every item takes at least a byte, so a false length cannot claim much memory.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.index(self.0.len())?).map(|_| read(self)).collect()
    }

    /// An option is written as a list of at most one.
    pub fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.flag()?.then(|| read(self)).transpose()
    }

    pub fn labels(&mut self) -> Result<Vec<Label>> {
        self.list(Self::label)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(self) -> Result<()> {
        Self::require(self.0.is_empty())
    }
}
