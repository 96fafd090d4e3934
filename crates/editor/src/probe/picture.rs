//! A PNG file that a sink wrote.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use egui::{ColorImage, Context, Id, Image, TextureHandle, TextureOptions, Ui, Vec2};
use gedae_files::picture::Range;

use super::figure::Quantity;
use super::plot;
use super::raster::{Raster, Shading, Tile};
use crate::notation::file_name;
use crate::theme;

const THUMBNAIL_SIDE: f32 = 64.0;

pub struct Picture {
    pub file_name: String,
    pub thumbnail: TextureHandle,
    /// A picture of data has a palette, and is viewed like a probe. A line plot has none, and is its own thumbnail.
    data: Option<(Raster, Shading)>,
    tile: Option<Tile>,
    square: bool,
}

impl Picture {
    pub fn read(context: &Context, path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut reader = png::Decoder::new(BufReader::new(File::open(path)?)).read_info()?;
        let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
        let frame = reader.next_frame(&mut pixels)?;
        let size = [frame.width, frame.height].map(|side| side as usize);
        let fits = size.iter().all(|&side| side <= context.input(|input| input.max_texture_side));
        let (thumbnail, data) = match (frame.color_type, frame.bit_depth, reader.info().palette.as_deref()) {
            (png::ColorType::Indexed, png::BitDepth::Eight, Some(colours)) => {
                let shading =
                    Shading { palette: colours.as_chunks().0.try_into()?, range: Range { low: 0.0, high: 255.0 } };
                let (shades, axes) = (
                    pixels.into_iter().map(f32::from).collect(),
                    [("pixel column", 0.0, 1.0), ("pixel row", 0.0, 1.0)],
                );
                let raster = Raster::new(shades, size[0], Quantity::Magnitude, axes);
                let whole = Tile::covering(
                    None,
                    context,
                    &raster,
                    size.map(|side| 0..side),
                    Vec2::splat(THUMBNAIL_SIDE),
                    shading,
                );
                (whole.texture, Some((raster, shading)))
            }
            (png::ColorType::Rgb, png::BitDepth::Eight, _) if fits => {
                let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
                (context.load_texture("plot", ColorImage::from_rgb(size, &pixels), options), None)
            }
            _ => return Err("open it in a picture viewer".into()),
        };
        Ok(Self { file_name: file_name(path), thumbnail, data, tile: None, square: true })
    }

    pub fn show(&mut self, ui: &mut Ui, id: Id, is_stale: bool) {
        let size = self.data.as_ref().map(|(raster, _)| (raster.levels[0].rows, raster.levels[0].columns));
        ui.horizontal(|ui| {
            ui.weak(format!("{}, as it was written", self.file_name));
            if let Some((rows, columns)) = size {
                ui.weak(format!("{rows}×{columns}"));
                ui.checkbox(&mut self.square, "Square cells");
            }
            theme::stale_tag(ui, is_stale);
        });
        match &self.data {
            Some((raster, shading)) => plot::raster(ui, id.with(size), raster, *shading, self.square, &mut self.tile),
            None => _ = ui.add(Image::new(&self.thumbnail).shrink_to_fit()),
        }
    }
}
