use std::io::Cursor;

use gedae_files::picture::{ColourMap, Range, decibels};
use gedae_files::{ImageOptions, Output, PlotOptions, StreamType};

use crate::fixtures::*;

/// The width, and a shade or three colours for each pixel.
fn decode(bytes: Vec<u8>) -> (usize, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut pixels).unwrap().width as usize, pixels)
}

fn image(stream: StreamType, options: &ImageOptions, values: &[f32]) -> (usize, Vec<u8>) {
    let folder = Folder::new();
    write(&Output::image(folder.path("a.PNG"), options, stream).unwrap(), values);
    decode(std::fs::read(folder.path("a.PNG")).unwrap())
}

/// The `[row, column]` of each pixel of the top shade.
fn brightest((width, pixels): &(usize, Vec<u8>)) -> Vec<[usize; 2]> {
    (0..pixels.len()).filter(|&i| pixels[i] >= 253).map(|i| [i / width, i % width]).collect()
}

fn range(magnitudes: &[f32]) -> Range {
    Range::of_decibels(&magnitudes.iter().map(|magnitude| 20.0 * magnitude.log10()).collect::<Vec<_>>())
}

#[test]
fn levels_are_within_a_hundredth_of_a_decibel() {
    let magnitudes: Vec<f32> = (-3700..3700).map(|i| 10f32.powf(i as f32 / 100.3)).collect();
    let pairs: Vec<f32> = magnitudes.iter().flat_map(|magnitude| [0.6 * magnitude, -0.8 * magnitude]).collect();
    for (samples, complex) in [(&magnitudes, false), (&pairs, true)] {
        let mut levels = vec![0.0; magnitudes.len()];
        decibels(samples, complex, &mut levels);
        assert!(levels.iter().zip(&magnitudes).all(|(level, x)| (level - 20.0 * x.log10()).abs() < 0.01));
        decibels(&[0.0, 0.0, f32::NAN, 0.0], complex, &mut levels[..2]);
        assert!(levels[0] < -760.0 && levels[1] < -760.0);
    }
}

#[test]
fn the_automatic_range_suits_scenes_targets_and_spectra() {
    let mut random = fastrand::Rng::with_seed(1);
    // The magnitude of complex Gaussian noise of unit power.
    let mut rayleigh = || (-(1.0 - random.f32()).ln()).sqrt();
    let mut speckle = |level: &dyn Fn(usize) -> f32| (0..200_000).map(|i| level(i) * rayleigh()).collect::<Vec<_>>();

    // Sea at 0 dB, land at 15 dB, a few ships at 50 dB, and a border of zeros.
    let mut scene = speckle(&|i| [1.0, 5.6, 0.0][i % 3]);
    scene[..3].fill(316.0);
    let Range { low, high } = range(&scene);
    assert!((-10.0..-5.0).contains(&low) && (25.0..40.0).contains(&high), "{low} {high}");

    let mut targets = speckle(&|_| 1e-7);
    targets[..3].copy_from_slice(&[1.0, 1.0, 0.1]);
    let Range { low, high } = range(&targets);
    assert!(high.abs() < 0.5 && (low + 60.0).abs() < 0.5, "{low} {high}");

    // A carrier 70 dB over the noise leaves the noise in sight.
    let Range { low, high } = range(&speckle(&|i| if i % 200 == 0 { 3162.0 } else { 1.0 }));
    assert!((-11.0..-8.0).contains(&low) && (68.0..75.0).contains(&high), "{low} {high}");
}

#[test]
fn a_frame_has_a_pixel_for_each_sample() {
    let mut values = vec![0.0; 2 * 300 * 700];
    values[2 * (17 * 700 + 650) + 1] = -3e30;
    values[0] = f32::NAN;
    let picture = image(complex(&[300, 700]), &ImageOptions::default(), &values);
    assert_eq!((picture.0, picture.1.len(), brightest(&picture)), (700, 300 * 700, vec![[17, 650]]));
}

#[test]
fn a_long_stream_fits_and_keeps_a_single_burst() {
    let mut values = vec![1e-3; 9000 * 130];
    values[8005 * 130 + 99] = 1.0;
    let waterfall = image(real(&[130]), &ImageOptions::default(), &values);
    assert_eq!((waterfall.1.len() / 130, brightest(&waterfall)), (9000 / 8, vec![[8005 / 8, 99]]));

    // 45 frames merge in fours, into 12 on a grid with gaps of 2.
    let sheet = image(real(&[200, 130]), &ImageOptions::default(), &values);
    let across = (sheet.0 + 2) / 132;
    assert_eq!(across * ((sheet.1.len() / sheet.0 + 2) / 202), 12);
    assert_eq!(brightest(&sheet), [[10 / across * 202 + 5, 10 % across * 132 + 99]]);

    let wide = image(real(&[9000 * 130]), &ImageOptions::default(), &values);
    assert!(wide.0 <= 4096 && brightest(&wide).iter().map(|[_, x]| *x).eq([(8005 * 130 + 99) / 286; 128]));
    let endless = Output::image("a.png", &ImageOptions::default(), complex(&[512, 2048])).unwrap();
    assert!(endless.resident_bytes(u64::MAX) <= 80 << 20);
}

#[test]
fn small_empty_and_linear_pictures() {
    let options = ImageOptions { linear: true, range: Some([-1.0, 1.0]), colours: "gray".parse::<ColourMap>().ok() };
    let (width, pixels) = image(real(&[2, 2]), &options, &[-5.0, -0.6, 0.6, 5.0]);
    assert_eq!((width, [pixels[0], pixels[511], pixels[511 * 512], pixels[512 * 512 - 1]]), (512, [0, 51, 204, 255]));
    assert!(image(real(&[8]), &ImageOptions::default(), &[]).1.iter().all(|&shade| shade == 0));
    assert_error(Output::image("a.png", &options, real(&[])), "`stack` them");
    assert_error(Output::image("a.jpg", &options, real(&[2])), "end its name in .png");
}

fn plot(name: &str, stream: StreamType, title: &str, values: &[f32]) -> Vec<u8> {
    let folder = Folder::new();
    let options = PlotOptions { title: title.into(), ..PlotOptions::default() };
    write(&Output::plot(folder.path(name), &options, stream).unwrap(), values);
    std::fs::read(folder.path(name)).unwrap()
}

fn texts(stream: StreamType, title: &str, values: &[f32]) -> Vec<String> {
    let svg = String::from_utf8(plot("a.svg", stream, title, values)).unwrap();
    assert!(svg.len() < 200_000 && !svg.contains("NaN") && !svg.contains("inf"));
    svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.split_once('>')?.1.into())).collect()
}

#[test]
fn plots_label_what_they_show_and_titles_stay_text() {
    let mut long = vec![0.0; 400_000];
    (long[7], long[123_457]) = (f32::NAN, 9.0);
    let cases: [(StreamType, &[f32], &[&str]); 6] = [
        (StreamType { rate: Some(1e5), ..complex(&[]) }, &long, &["time (s)", "1.8", "9", "I", "Q"]),
        (real(&[2]), &ramp(6), &["tick", "channel 1"]),
        (real(&[2]), &ramp(2), &["index"]),
        (real(&[20]), &ramp(60), &["index", "tick 2"]),
        (complex(&[5000]), &long, &["magnitude", "9", "maximum of 40", "mean of 40"]),
        (real(&[]), &[], &["tick", "0"]),
    ];
    for (stream, values, expected) in cases {
        let texts = texts(stream, "<b>&\u{1}", values);
        assert!(expected.iter().chain(&["&lt;b&gt;&amp; "]).all(|text| texts.contains(&text.to_string())), "{texts:?}");
    }
}

#[test]
fn a_png_plot_draws_the_line_where_it_belongs() {
    let (width, pixels) = decode(plot("a.png", real(&[]), "", &[f32::MIN, f32::MAX]));
    let is_line = |i: &usize| pixels.as_chunks().0[*i] == [0x00, 0x72, 0xb2];
    let line: Vec<_> =
        (0..pixels.len() / 3).filter(is_line).map(|i| ((i % width) as f32, (i / width) as f32)).collect();
    let (top, bottom) = (line[0], line[line.len() - 1]);
    assert!(top.0 > 1100.0 && top.1 < 120.0 && bottom.0 < 150.0 && bottom.1 > 500.0);
    let slope = (top.1 - bottom.1) / (top.0 - bottom.0);
    assert!(line.iter().all(|(x, y)| (bottom.1 + slope * (x - bottom.0) - y).abs() < 2.0));
}

#[test]
fn a_png_plot_fills_the_envelope_of_a_long_line() {
    let (width, pixels) = decode(plot("a.png", real(&[]), "", &[-1.0, 1.0].repeat(4096)));
    let column = pixels.as_chunks::<3>().0.iter().skip(width / 2).step_by(width);
    let rows: Vec<_> =
        column.enumerate().filter(|(_, [red, _, blue])| *red < 20 && *blue > 150).map(|it| it.0).collect();
    let (top, bottom) = (rows[0], rows[rows.len() - 1]);
    assert!((93..97).contains(&top) && (551..555).contains(&bottom) && rows.len() == bottom - top + 1, "{rows:?}");
}
