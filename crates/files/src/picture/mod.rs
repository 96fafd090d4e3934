//! Pictures of data: levels in decibels, the range that shows them well, and colour maps.

mod colours;
mod levels;
mod sheet;

use std::io::Write;

pub use colours::ColourMap;
pub(crate) use levels::magnitudes;
pub use levels::{Range, decibels};
pub(crate) use sheet::Sheet;

use crate::error::{Outcome, Problem};

/// Groups `values`, the first of which has index `first`, by their index divided by `size`.
pub(crate) fn pools(values: &[f32], first: usize, size: usize) -> impl Iterator<Item = (usize, &[f32])> {
    let (head, rest) = values.split_at((size - first % size).min(values.len()));
    (first / size..).zip([head].into_iter().chain(rest.chunks(size)))
}

/// Writes one byte a pixel with a palette, or else three.
pub(crate) fn write_png(
    out: &mut dyn Write,
    [width, height]: [usize; 2],
    palette: Option<&[u8]>,
    pixels: &[u8],
) -> Outcome {
    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color(if palette.is_some() { png::ColorType::Indexed } else { png::ColorType::Rgb });
    if let Some(palette) = palette {
        encoder.set_palette(palette);
    }
    encoder.set_compression(compression(pixels));

    let write = || {
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        writer.finish()
    };
    write().map_err(|error| match error {
        png::EncodingError::IoError(error) => error.into(),
        error => Problem(error.to_string()),
    })
}

/// A thorough search pays only on a small picture, and speckle does not compress at all.
fn compression(pixels: &[u8]) -> png::Compression {
    const SAMPLES: usize = 1000;
    let pairs = pixels.array_windows().step_by((pixels.len() / SAMPLES) | 1);
    if 4 * pairs.clone().filter(|[left, right]| left.abs_diff(*right) < 4).count() < pairs.len() {
        png::Compression::NoCompression
    } else if pixels.len() <= 1 << 18 {
        png::Compression::Balanced
    } else {
        png::Compression::Fastest
    }
}
