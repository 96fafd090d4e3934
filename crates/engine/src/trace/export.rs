//! A trace as a file.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use gedae_files::spreadsheet_text;
use serde_json::json;

use super::{Event, Rows, Step, Trace, Track, svg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    /// The Trace Event JSON that Perfetto opens.
    Perfetto,
    Svg(Rows),
}

impl Format {
    /// The format that a file's extension names. An SVG has a row per SPE.
    pub fn of(path: &Path) -> Result<Self, String> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Ok(Self::Csv),
            Some("json") => Ok(Self::Perfetto),
            Some("svg") => Ok(Self::Svg(Rows::Spes)),
            _ => Err("a trace file's name ends in .csv, .json or .svg".into()),
        }
    }
}

impl Trace {
    pub fn write(&self, format: Format, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match format {
            Format::Csv => self.write_csv(&mut out),
            Format::Perfetto => self.write_perfetto(&mut out),
            Format::Svg(rows) => svg::write(self, rows, &mut out),
        }?;
        out.flush()
    }

    fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let stages: Vec<_> = self.stages.iter().map(|name| spreadsheet_text(name)).collect();
        let labels: Vec<_> = self.steps.iter().map(|step| spreadsheet_text(&step.label())).collect();
        let source = if self.modelled.is_some() { "modelled" } else { "measured" };
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(["spe", "stage", "box", "event", "strip", "start_ns", "end_ns", "bytes", "times"])?;
        for event in &self.events {
            let (step, label) = (self.step(event), &labels[event.step as usize]);
            let (stage, kind) = (&stages[step.stage], step.kind.name());
            csv.serialize((
                event.spe,
                stage,
                label,
                kind,
                event.strip,
                event.start_ns,
                event.end_ns,
                event.bytes,
                source,
            ))?;
        }
        csv.flush()
    }

    fn write_perfetto(&self, mut out: impl Write) -> io::Result<()> {
        let process = json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": self.caption() } });
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{process}")?;
        let name = |step: &Step| json!(step.title()).to_string();
        let names: Vec<_> = self.steps.iter().map(name).collect();
        let stages: Vec<_> = self.stages.iter().map(|name| json!(name).to_string()).collect();
        let microseconds = |ns: u64| ns as f64 / 1e3;
        // Perfetto drops slices that overlap on one track, so transfers in flight together get a track each.
        let mut threads = 0;
        for events in self.events.chunk_by(|a, b| a.spe == b.spe) {
            let spe = events[0].spe;
            let mut dma_free_at = Vec::new();
            for event in events {
                let step = self.step(event);
                let track = if self.occupies_spe(step.kind) { 0 } else { 1 + claim(&mut dma_free_at, event) };
                write!(
                    out,
                    ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{},\"name\":{},\"cat\":{},\"ts\":{},\"dur\":{},\
                     \"args\":{{\"strip\":{},\"bytes\":{}}}}}",
                    threads + track + 2,
                    names[event.step as usize],
                    stages[step.stage],
                    microseconds(event.start_ns),
                    microseconds(event.end_ns - event.start_ns),
                    event.strip,
                    event.bytes,
                )?;
            }
            for track in 0..=dma_free_at.len() {
                let name = self.label(Track::Spe { spe, is_dma: track > 0 });
                let tid = threads + track + 2;
                let thread =
                    json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": { "name": name } });
                write!(out, ",\n{thread}")?;
            }
            threads += 1 + dma_free_at.len();
        }
        if let Some(until) = self.events_until_ns {
            let name = "the event buffers are full from here on";
            write!(out, ",\n{}", json!({ "ph": "i", "s": "g", "pid": 1, "name": name, "ts": microseconds(until) }))?;
        }
        writeln!(out, "\n]}}")
    }
}

/// Books the first track that is free for `event`.
fn claim(free_at: &mut Vec<u64>, event: &Event) -> usize {
    let track = free_at.iter().position(|&free| free <= event.start_ns).unwrap_or(free_at.len());
    free_at.resize(free_at.len().max(track + 1), 0);
    free_at[track] = event.end_ns;
    track
}
