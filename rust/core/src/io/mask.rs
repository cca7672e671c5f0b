//! Reads the labels of a segmentation mask from a PNG file.

use std::collections::HashMap;
use std::fmt::LowerHex;
use std::hash::Hash;
use std::io::Cursor;
use std::ops::Not;

use png::{BitDepth, ColorType, Decoder, DecodingError};

use crate::prelude::*;

/// The most pixels or voxels that one mask may have.
pub const MOST_PIXELS: u64 = 1 << 30;

/// One value for each pixel, row by row.
#[derive(Debug, PartialEq)]
pub enum Pixels {
    Narrow(Vec<u8>),
    Wide(Vec<u16>),
}

pub struct Mask {
    /// Its height and width.
    pub shape: [usize; 2],
    pub pixels: Pixels,
    /// If there are any, a pixel is a position among these names, such as `#00ffff`.
    pub colours: Vec<String>,
}

/// A pixel's label is its grey value or its palette index. A file whose three channels are equal
/// is grey, unless `as_colour` says that it belongs with others whose channels differ.
pub fn decode_png(file: &[u8], as_colour: bool) -> Result<Mask> {
    if file.starts_with(b"\xff\xd8\xff") {
        refuse!("it is a JPEG, whose compression changes labels"; "export the masks again, as PNG");
    }
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        refuse!("it has {width} by {height} pixels, and the limit is 2^30"; "cut it into tiles");
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        refuse!("it is an animation"; "save each frame as a file");
    }
    let size = reader.output_buffer_size().unwrap_or(usize::MAX);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| Error::Memory(size))?;
    bytes.resize(size, 0);
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    reader.finish().map_err(damaged)?;
    let shape = [height as usize, width as usize];
    let grey = |pixels| Mask { shape, pixels, colours: Vec::new() };
    match (frame.color_type, frame.bit_depth) {
        (ColorType::Grayscale | ColorType::Indexed, BitDepth::Eight) => {
            Ok(grey(Pixels::Narrow(bytes)))
        }
        (kind, BitDepth::Eight) => {
            of_channels(shape, (&bytes, Pixels::Narrow), kind.samples(), as_colour)
        }
        (kind, BitDepth::Sixteen) => {
            let pairs = bytes.chunks_exact(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]]));
            of_channels(shape, (&Vec::from_iter(pairs), Pixels::Wide), kind.samples(), as_colour)
        }
        (_, bits) => {
            Ok(grey(Pixels::Narrow(unpacked(&bytes, frame.line_size, shape[1], bits as usize))))
        }
    }
}

fn damaged(error: DecodingError) -> Error {
    let fault = message!("it is cut off, damaged or no PNG file ({error})"; "save it again");
    Error::input(fault)
}

/// Values of 1, 2 or 4 bits, the first in a byte's highest. Each line starts on a new byte.
fn unpacked(bytes: &[u8], line_size: usize, width: usize, bits: usize) -> Vec<u8> {
    let mut pixels = Vec::with_capacity(bytes.len() / line_size * width);
    for line in bytes.chunks_exact(line_size) {
        let starts = (0..width).map(|column| column * bits);
        pixels.extend(starts.map(|at| line[at / 8] >> (8 - bits - at % 8) & ((1 << bits) - 1)));
    }
    pixels
}

/// A mask from pixels of one to four `channels`: grey or red, green and blue, and then any alpha.
pub fn of_channels<T: Copy + Default + Eq + Hash + LowerHex + Not<Output = T>>(
    shape: [usize; 2],
    (values, grey): (&[T], impl Fn(Vec<T>) -> Pixels),
    channels: usize,
    as_colour: bool,
) -> Result<Mask> {
    let pixels = || values.chunks_exact(channels);
    if channels.is_multiple_of(2) && pixels().any(|pixel| pixel[channels - 1] != !T::default()) {
        refuse!(
            "it has transparent pixels, whose label is unclear";
            "save it without an alpha channel, or save that channel alone if it is the mask"
        );
    }
    if channels < 3 || !as_colour && pixels().all(|p| p[0] == p[1] && p[1] == p[2]) {
        let pixels = grey(pixels().map(|pixel| pixel[0]).collect());
        return Ok(Mask { shape, pixels, colours: Vec::new() });
    }
    let (mut known, mut colours) = (HashMap::new(), Vec::new());
    let mut codes = Vec::with_capacity(values.len() / channels);
    // A mask is made of long runs, so few pixels need to be looked up.
    let mut run = None;
    for colour in pixels().map(|pixel| [pixel[0], pixel[1], pixel[2]]) {
        let code = match run {
            Some((last, code)) if last == colour => code,
            _ => *known.entry(colour).or_insert_with(|| {
                let ([r, g, b], digits) = (colour, 2 * size_of::<T>());
                colours.push(format!("#{r:0digits$x}{g:0digits$x}{b:0digits$x}"));
                colours.len() - 1
            }),
        };
        let Ok(narrow) = u16::try_from(code) else {
            refuse!("it has over 65,536 colours, as a photograph does"; "give only the masks");
        };
        run = Some((colour, code));
        codes.push(narrow);
    }
    Ok(Mask { shape, pixels: Pixels::Wide(codes), colours })
}
