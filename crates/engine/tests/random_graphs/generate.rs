//! Grows a graph by proposing boxes at random, and keeping those that fit.

use std::fmt::Write;
use std::path::Path;

use fastrand::Rng;
use gedae_document::Document;
use gedae_engine::elaborate::Options;
use gedae_engine::{Graph, elaborate};
use gedae_primitives::Registry;

/// The most numbers on any wire, which keeps the reference quick.
const LARGEST_STREAM: u64 = 300_000;

/// Each box, with `#n` for a number from 1 to `n`, `#axis` for an axis and `#len` for the last extent. After a bar
/// come its further ports: `y` takes an earlier wire, and `port=box` a box of its own. A `~` marks a box whose output
/// can jump for a small change of its input.
pub const PROPOSALS: &[&str] = &[
    "add()|y",
    "subtract()|y",
    "multiply()|y",
    "~divide()|y",
    "complex()|y",
    r#"multiply()|y=constant(shape: [#len], value: "=cis(0.3 * col^2)")"#,
    r#"multiply()|y=constant(shape: [#rows, #len], value: "=cos(row + 0.1 * col)")"#,
    r#"add()|y=signal(shape: [#len], value: "=cis(0.01 * tick * (col + 1))")"#,
    "add()|y=noise(seed: #9)",
    "conjugate()",
    "real()",
    "imag()",
    "magnitude()",
    "power()",
    "~phase()",
    "scale(by: 0.#9)",
    "~decibels(floor: -30)",
    r#"formula(value: "=x * cis(0.001 * tick^2)")"#,
    r#"formula(value: "=imag(x) + 1j * real(x) * col / cols")"#,
    r#"formula(value: "=exp(-abs(x)) + atan(real(y)) * log(1 + abs(y))")|y"#,
    r#"~formula(value: "=if(real(x) > 0.1, x, sin(real(y)) % 0.3) + max(abs(x), 1)^0.7")|y"#,
    "fft(axis: #axis)",
    "ifft(axis: #axis)",
    "fft()",
    "ifft()",
    "rfft(axis: #axis)",
    "irfft(axis: #axis)",
    "fft_shift(axis: #axis)",
    "ifft_shift(axis: #axis)",
    "roll(axis: #axis, shift: #40)",
    "window(axis: #axis)",
    "pad(axis: #axis, length: #300, before: #20)",
    "pad(length: 512)",
    "pad(length: 1024, before: 32)",
    "slice(axis: #axis, start: #5, step: #3)",
    "slice(axis: #axis, stop: #20)",
    "slice(start: 16)",
    "slice(axis: #axis, step: -#2)",
    "concat(axis: #axis)|y",
    "sum(axis: #axis)",
    "mean(axis: #axis)",
    "max(axis: #axis)",
    "min(axis: #axis)",
    "~argmax(axis: #axis)",
    "median(axis: #axis)",
    "cumsum(axis: #axis)",
    "cumsum()",
    "~unwrap()",
    "convolve(axis: #axis)|taps=lowpass(length: #40, cutoff: 0.2)",
    r#"convolve(axis: #axis, mode: "full")|taps=constant(shape: [#6], value: "=cis(col)")"#,
    r#"interpolate()|at=constant(shape: [#90], value: "=col * 0.#9 - 2")"#,
    r#"interpolate(taps: 2)|at=signal(shape: [#30], value: "=col * 1.3 + 7 * sin(tick)")"#,
    "cfar(axis: #axis, guard: #2, train: #5)",
    r#"cfar(axis: #axis, guard: #2, train: #5, wrap: true, kind: "ordered")"#,
    "cfar_2d(guard: [1, 1], train: [#3, #3], wrap: [-2])",
    "~peaks(radius: #2)",
    "corner_turn()",
    "corner_turn()",
    "permute(axes: [2, 0, 1])",
    "reshape(shape: [#4, -1])",
    "split()",
    "stack(count: #40)",
    "stack(count: 256)",
    r#"stack(count: 8, hop: #8, tail: "drop")"#,
    "stack(count: 32, hop: #32)",
    "overlap_add(hop: #16)",
    r#"matmul()|y=constant(shape: [#len, #20], value: "=cis(0.1 * row * col)")"#,
    r#"matmul()|y=constant(shape: [#len, #20], value: "=cos(row - col)")"#,
    "matmul()|y",
    "delay(count: #3)",
    "delay(count: #700)",
    "head(count: #2000)",
    "skip(count: #9)",
    "decimate(factor: #5)",
    "decimate(factor: #60)",
    "repeat(count: #4)",
    "average(count: #50)",
    "average()",
    "hold()",
    "fir()|taps=lowpass(length: #100, cutoff: 0.2)",
    "fir(up: #4, down: #5)|taps=lowpass(length: #40, cutoff: 0.1)",
    "fir(down: #10)|taps=lowpass(length: #120, cutoff: 0.04)",
    "resample(up: #3, down: #4)",
    "iir()|sections=butterworth(order: #5, cutoff: 0.2)",
    "~agc(time: #90)",
    "mix(frequency: 0.0#9)",
    "~fm_demod()",
    "feedback",
];

/// Boxes that all share one stage along the last axis, where they are fused and spliced in many ways.
const ALONG_ROWS: &[&str] = &[
    "fft()",
    "fft()",
    "ifft()",
    "irfft()",
    "add()|y",
    "multiply()|y",
    "complex()|y",
    "concat()|y",
    r#"multiply()|y=constant(shape: [#len], value: "=cis(0.3 * col^2)")"#,
    "window()",
    "real()",
    "imag()",
    "power()",
    "conjugate()",
    "fft_shift()",
    "roll(shift: #3)",
    "slice(stop: #20)",
    "slice(start: -1)",
    "slice(step: -#2)",
    "pad(length: #40, before: #2)",
    "pad(length: 256)",
    "sum()",
];

/// The same along time.
const ALONG_TIME: &[&str] = &[
    "mix(frequency: 0.0#9)",
    "mix(frequency: -0.#4)",
    "add()|y",
    "multiply()|y",
    "real()",
    "imag()",
    "power()",
    "delay(count: #70)",
    "skip(count: #9)",
    "decimate(factor: #5)",
    "repeat(count: #4)",
    "average(count: #5)",
    "fir()|taps=lowpass(length: #20, cutoff: 0.2)",
    "fir(up: #3, down: #5)|taps=lowpass(length: #40, cutoff: 0.1)",
];

/// Where a graph's boxes come from. Among all of them, a rare run of boxes that share a stage would seldom come up.
#[derive(Clone, Copy, PartialEq)]
pub enum Theme {
    Any,
    Rows,
    Time,
}

impl Theme {
    pub fn of(seed: u64) -> Self {
        match seed % 8 {
            0 => Self::Rows,
            4 => Self::Time,
            _ => Self::Any,
        }
    }
}

const EXTENTS: &[usize] = &[1, 2, 3, 5, 8, 15, 16, 17, 32, 37, 48, 64, 100, 256, 512];
const LENGTHS: &[usize] = &[0, 1, 2, 15, 16, 17, 33, 255, 256, 1000, 4095, 4097, 20_000, 70_001];

#[derive(Clone)]
pub struct Sketch {
    theme: Theme,
    pub shape: Vec<usize>,
    pub complex: bool,
    pub ticks: usize,
    boxes: Vec<(String, String)>,
    wires: Vec<String>,
    /// The boxes that others may read, and how many jumping boxes lie behind each.
    pub taps: Vec<(String, usize)>,
    /// The taps that are outputs.
    pub outputs: Vec<usize>,
}

impl Sketch {
    pub fn new(rng: &mut Rng, theme: Theme) -> Self {
        let shape: Vec<_> = loop {
            let shape: Vec<_> = (0..rng.usize(0..=3)).map(|_| EXTENTS[rng.usize(..EXTENTS.len())]).collect();
            let suits = match theme {
                Theme::Any => true,
                Theme::Rows => shape.len() == 1 && shape[0] > 1,
                Theme::Time => shape.is_empty(),
            };
            if suits && shape.iter().product::<usize>() <= 20_000 {
                break shape;
            }
        };
        let ticks = LENGTHS[rng.usize(..LENGTHS.len())].min(100_000 / shape.iter().product::<usize>());
        let taps = vec![("in".to_owned(), 0)];
        Self {
            theme,
            shape,
            complex: rng.u8(..3) > 0,
            ticks,
            boxes: Vec::new(),
            wires: Vec::new(),
            taps,
            outputs: Vec::new(),
        }
    }

    /// `input` holds the raw samples.
    pub fn text(&self, input: &Path, tables: &str) -> String {
        let format = if self.complex { "cf32_le" } else { "rf32_le" };
        let mut text = format!(
            "Graph(version: 1, boxes: {{\n\"in\": read(path: {input:?}, format: {format:?}, shape: {:?}),\n",
            self.shape
        );
        let outputs = self.outputs.iter().map(|tap| (format!("out{tap}"), "output()".to_owned()));
        self.boxes.iter().cloned().chain(outputs).for_each(|(name, kind)| writeln!(text, "{name:?}: {kind},").unwrap());
        let outputs = self.outputs.iter().map(|tap| format!("{} -> out{tap}", self.taps[*tap].0));
        let wires: Vec<_> = self.wires.iter().cloned().chain(outputs).collect();
        text + &format!("}}, wires: {wires:?}, {tables})")
    }

    pub fn graph(&self, registry: &Registry, input: &Path, tables: &str) -> Option<Graph> {
        let document = Document::parse(self.text(input, tables)).expect("the sketch is well formed");
        elaborate(&document, registry, &Options::default()).into_graph().ok()
    }

    /// Adds boxes, and returns which proposals it took.
    pub fn grow(&mut self, rng: &mut Rng, registry: &Registry, input: &Path) -> Vec<&'static str> {
        let proposals = match self.theme {
            Theme::Any => PROPOSALS,
            Theme::Rows => ALONG_ROWS,
            Theme::Time => ALONG_TIME,
        };
        let (wanted, mut taken) = (rng.usize(1..=7), Vec::new());
        let mut graph = self.graph(registry, input, "").expect("a source alone is a graph");
        for _ in 0..60 {
            let (mut next, proposal) = (self.clone(), proposals[rng.usize(..proposals.len())]);
            next.propose(rng, &graph, proposal);
            let fits = |grown: &Graph| {
                let size = |wire: gedae_primitives::Wire| {
                    wire.length.map_or(Some(1), |_| grown.tokens(wire)).unwrap_or(LARGEST_STREAM + 1).max(1)
                        * grown.program[wire.node].scalars() as u64
                };
                grown.boxes.iter().filter_map(|info| info.output).all(|wire| (1..=LARGEST_STREAM).contains(&size(wire)))
            };
            if let Some(grown) = next.graph(registry, input, "").filter(fits) {
                (*self, graph) = (next, grown);
                taken.push(proposal);
            }
            if taken.len() == wanted {
                break;
            }
        }
        let last = self.taps.len() - 1;
        self.outputs = (0..=last).filter(|tap| *tap == last || self.theme == Theme::Any && rng.u8(..4) == 0).collect();
        taken
    }

    fn propose(&mut self, rng: &mut Rng, graph: &Graph, proposal: &str) {
        let name = format!("b{}", self.taps.len());
        let (from, mut jumps) =
            self.taps[if rng.u8(..4) > 0 { self.taps.len() - 1 } else { rng.usize(..self.taps.len()) }].clone();
        let wire = graph.boxes[graph.find(&from).unwrap().0].output.unwrap();
        let shape = graph.program[wire.node].shape.0;
        let mut fill = |template: &str| {
            let mut pieces = template.split('#');
            let start = pieces.next().unwrap().to_owned();
            pieces.fold(start, |text, piece| {
                let (word, rest) =
                    piece.split_at(piece.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(piece.len()));
                let value = match word {
                    "axis" => -rng.i64(1..=3),
                    "len" => shape[shape.len() - 1] as i64,
                    "rows" => shape[shape.len() - 2] as i64,
                    most => rng.i64(1..=most.parse().unwrap()),
                };
                format!("{text}{value}{rest}")
            })
        };
        self.wires.push(format!("{from} -> {name}"));
        if proposal == "feedback" {
            let inside = fill(if self.ticks.is_multiple_of(2) {
                "scale(by: 0.#5)"
            } else {
                r#"formula(value: "=0.#5 * 1j * conj(x)")"#
            });
            let delay = fill(if self.ticks > 5000 { "delay(count: 1#99)" } else { "delay(count: #5)" });
            self.boxes.extend([
                (name.clone(), "add()".into()),
                (format!("{name}d"), delay),
                (format!("{name}g"), inside),
            ]);
            self.wires.push(format!("{name} -> {name}d -> {name}g -> {name}.y"));
            return self.taps.push((name, jumps));
        }
        let filled = fill(proposal.trim_start_matches('~'));
        let (kind, port) = filled.split_once('|').unwrap_or((&filled, ""));
        self.boxes.push((name.clone(), kind.to_owned()));
        if let Some((port, helper)) = port.split_once('=') {
            self.boxes.push((format!("{name}{port}"), helper.to_owned()));
            self.wires.push(format!("{name}{port} -> {name}.{port}"));
        } else if !port.is_empty() {
            let (other, its_jumps) = &self.taps[rng.usize(..self.taps.len())];
            jumps = jumps.max(*its_jumps);
            self.wires.push(format!("{other} -> {name}.{port}"));
        }
        self.taps.push((name, jumps + usize::from(jumps > 0 || proposal.starts_with('~'))));
    }

    /// Partition, map and strip tables for up to `spes` SPEs.
    pub fn tables(&self, rng: &mut Rng, spes: usize) -> String {
        let (mut partitions, mut map, mut strips) = (String::new(), String::new(), String::new());
        let mut members = vec![Vec::new(); 3];
        for (name, _) in &self.boxes {
            members.get_mut(rng.usize(..5)).into_iter().for_each(|boxes| boxes.push(name));
        }
        for (index, boxes) in members.iter().enumerate().filter(|(_, boxes)| !boxes.is_empty()) {
            let first = rng.usize(..spes);
            write!(partitions, "\"p{index}\": {boxes:?},").unwrap();
            write!(map, "\"p{index}\": \"{first}-{}\",", rng.usize(first..spes)).unwrap();
            write!(
                strips,
                "\"p{index}\": (rows: {}, buffers: {}),",
                [1, 7, 16, 20, 64][rng.usize(..5)],
                rng.usize(1..=4)
            )
            .unwrap();
        }
        format!("partitions: {{{partitions}}}, map: {{{map}}}, strips: {{{strips}}}")
    }
}
