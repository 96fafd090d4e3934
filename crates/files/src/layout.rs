//! Gathers the bytes of a strided array into C order, from memory or from a file.

use std::fs::File;
use std::io;

use crate::os;

/// The staging room that gathering from a file needs.
pub(crate) const STAGING_BYTES: usize = 64 << 10;
/// Copying this many bytes costs about one system call, so smaller gaps are read through.
const CALL_BYTES: usize = 2048;
/// Columns whose offsets are worked out at a time.
const PANEL: usize = 256;
/// Columns that are transposed together. Their cache lines stay in L1 even when they all fall in the same sets.
const TILE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub length: u64,
    /// In bytes.
    pub stride: u64,
}

/// The axes of an array with no gaps, whose elements take `element` bytes.
pub(crate) fn dense_axes(shape: &[usize], element: usize, column_major: bool) -> Vec<Axis> {
    let stride = |faster: &[usize]| crate::stream::elements(faster).saturating_mul(element as u64);
    let axis = |i: usize| Axis {
        length: shape[i] as u64,
        stride: stride(if column_major { &shape[..i] } else { &shape[i + 1..] }),
    };
    (0..shape.len()).map(axis).collect()
}

#[derive(Clone, Copy)]
pub(crate) enum Store<'a> {
    File(&'a File),
    Memory(&'a [u8]),
}

impl Store<'_> {
    fn copy(self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        match self {
            Self::File(file) => os::read_at(file, out, offset)?,
            Self::Memory(bytes) => out.copy_from_slice(&bytes[offset as usize..][..out.len()]),
        }
        Ok(())
    }
}

/// An array seen as a matrix of *cells*, the runs of bytes that are contiguous in both the store and the output.
///
/// The matrix is cut after the axis with the least stride. So neighbours in a column are near each other in the store,
/// neighbours in a row are so in the output, and gathering is a transpose.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    start: u64,
    cell: u64,
    row_axes: Vec<Axis>,
    column_axes: Vec<Axis>,
}

/// Part of the matrix, whose columns each have their cells `stride` bytes apart.
#[derive(Clone, Copy)]
struct Block {
    rows: usize,
    stride: usize,
    cell: usize,
    /// The bytes from one row of the output to the next.
    pitch: usize,
}

impl Layout {
    /// `axes` are in the order of the output, and the first element is at byte `start`.
    pub fn new(start: u64, mut axes: Vec<Axis>, element: usize) -> Self {
        axes.retain(|axis| axis.length > 1);
        let mut cell = element as u64;
        while let Some(axis) = axes.pop_if(|axis| axis.stride == cell) {
            cell = cell.saturating_mul(axis.length);
        }
        let nearest = (0..axes.len()).min_by_key(|&i| axes[i].stride);
        let column_axes = axes.split_off(nearest.map_or(0, |i| i + 1));
        Self { start, cell, row_axes: axes, column_axes }
    }

    /// The same array, `bytes` further into its store.
    pub fn shifted(self, bytes: u64) -> Self {
        Self { start: self.start.saturating_add(bytes), ..self }
    }

    pub fn is_contiguous(&self) -> bool {
        self.row_axes.is_empty()
    }

    /// Fills `out` from byte `first` of the C-order array. A file that is not contiguous needs [`STAGING_BYTES`].
    pub fn gather(&self, store: Store, mut first: u64, mut out: &mut [u8], staging: &mut [u8]) -> io::Result<()> {
        let Some(down) = self.row_axes.last() else { return store.copy(self.start + first, out) };
        let width: u64 = self.column_axes.iter().map(|axis| axis.length).product();
        while !out.is_empty() {
            let (index, within) = (first / self.cell, first % self.cell);
            let (row, column) = (index / width, index % width);
            let origin = self.start + offset(&self.row_axes, row);
            let cells = out.len() as u64 / self.cell;
            let done = if within > 0 || cells == 0 || self.cell > CALL_BYTES as u64 {
                let bytes = (self.cell - within).min(out.len() as u64) as usize;
                store.copy(origin + offset(&self.column_axes, column) + within, &mut out[..bytes])?;
                bytes
            } else {
                let columns = cells.min(width - column) as usize;
                let mut rows = if column == 0 { (cells / width).clamp(1, down.length - row % down.length) } else { 1 };
                if let Store::File(_) = store {
                    rows = rows.min(1 + (STAGING_BYTES as u64 - self.cell) / down.stride);
                }
                let cell = self.cell as usize;
                let block = Block { rows: rows as usize, stride: down.stride as usize, cell, pitch: columns * cell };
                self.gather_block(store, origin, column, block, out, staging)?;
                block.rows * block.pitch
            };
            first += done as u64;
            out = &mut out[done..];
        }
        Ok(())
    }

    fn gather_block(
        &self,
        store: Store,
        origin: u64,
        first_column: u64,
        block: Block,
        out: &mut [u8],
        staging: &mut [u8],
    ) -> io::Result<()> {
        let columns = block.pitch / block.cell;
        let panel = match store {
            Store::File(_) => PANEL.min(STAGING_BYTES / block.column_span()),
            Store::Memory(_) => PANEL,
        };
        let mut offsets = [0; PANEL];
        for done in (0..columns).step_by(panel) {
            let offsets = &mut offsets[..panel.min(columns - done)];
            self.column_offsets(origin, first_column + done as u64, offsets);
            let bytes = match store {
                Store::File(file) => stage(file, offsets, block.column_span(), staging)?,
                Store::Memory(bytes) => bytes,
            };
            block.transpose(bytes, offsets, &mut out[done * block.cell..]);
        }
        Ok(())
    }

    /// Divides only where the last axis wraps.
    fn column_offsets(&self, origin: u64, mut column: u64, mut offsets: &mut [u64]) {
        let last = self.column_axes.last().unwrap_or(&Axis { length: 1, stride: 0 });
        while !offsets.is_empty() {
            let count = (last.length - column % last.length).min(offsets.len() as u64);
            let (run, rest) = offsets.split_at_mut(count as usize);
            let base = origin + offset(&self.column_axes, column);
            run.iter_mut().zip(0..).for_each(|(offset, i)| *offset = base + i * last.stride);
            (column, offsets) = (column + count, rest);
        }
    }
}

fn offset(axes: &[Axis], mut index: u64) -> u64 {
    let mut bytes = 0;
    for axis in axes.iter().rev() {
        bytes += index % axis.length * axis.stride;
        index /= axis.length;
    }
    bytes
}

/// Reads `span` bytes at each offset, and points the offsets into `staging`.
fn stage<'a>(file: &File, offsets: &mut [u64], span: usize, staging: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let (low, high) = offsets.iter().fold((u64::MAX, 0), |(low, high), &offset| (low.min(offset), high.max(offset)));
    let extent = high - low + span as u64;
    if extent <= STAGING_BYTES.min(offsets.len() * (span + CALL_BYTES)) as u64 {
        os::read_at(file, &mut staging[..extent as usize], low)?;
        offsets.iter_mut().for_each(|offset| *offset -= low);
    } else {
        for (i, offset) in offsets.iter_mut().enumerate() {
            os::read_at(file, &mut staging[i * span..][..span], *offset)?;
            *offset = (i * span) as u64;
        }
    }
    Ok(staging)
}

impl Block {
    fn column_span(self) -> usize {
        (self.rows - 1) * self.stride + self.cell
    }

    fn transpose(self, bytes: &[u8], offsets: &[u64], out: &mut [u8]) {
        // With a constant size, each copy is one move.
        match self.cell {
            1 => self.transpose_cells(1, bytes, offsets, out),
            2 => self.transpose_cells(2, bytes, offsets, out),
            4 => self.transpose_cells(4, bytes, offsets, out),
            8 => self.transpose_cells(8, bytes, offsets, out),
            16 => self.transpose_cells(16, bytes, offsets, out),
            cell => self.transpose_cells(cell, bytes, offsets, out),
        }
    }

    #[inline(always)]
    fn transpose_cells(self, cell: usize, bytes: &[u8], offsets: &[u64], out: &mut [u8]) {
        let column = |offset: u64| &bytes[offset as usize..][..self.column_span()];
        let (tiles, rest) = offsets.as_chunks::<TILE>();
        for (i, tile) in tiles.iter().enumerate() {
            self.interleave(cell, tile.map(column), &mut out[i * TILE * cell..]);
        }
        for (i, &offset) in rest.iter().enumerate() {
            self.interleave(cell, [column(offset)], &mut out[(tiles.len() * TILE + i) * cell..]);
        }
    }

    #[inline(always)]
    fn interleave<const N: usize>(self, cell: usize, columns: [&[u8]; N], out: &mut [u8]) {
        for row in 0..self.rows {
            let out = &mut out[row * self.pitch..][..N * cell];
            for (i, column) in columns.iter().enumerate() {
                out[i * cell..][..cell].copy_from_slice(&column[row * self.stride..][..cell]);
            }
        }
    }
}
