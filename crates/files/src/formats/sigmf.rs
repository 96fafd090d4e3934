//! SigMF: raw samples in `.sigmf-data`, described by JSON in `.sigmf-meta`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::raw::SampleType;
use super::{Header, extension};
use crate::error::{Outcome, Problem, refuse};

const MAX_METADATA_BYTES: u64 = 1 << 28;

/// The two files of a recording.
#[derive(Clone, Debug)]
pub(crate) struct Pair {
    pub meta: PathBuf,
    pub data: PathBuf,
}

impl Pair {
    /// The pair that either file's name, or their common stem, stands for.
    pub fn of(path: &Path) -> Self {
        let given = extension(path);
        let shouting = path.extension().is_some_and(|extension| extension == given.to_ascii_uppercase().as_str());
        let member = |name: &str| match given.as_str() {
            given if given == name => path.into(),
            "sigmf" | "sigmf-meta" | "sigmf-data" if shouting => path.with_extension(name.to_ascii_uppercase()),
            "sigmf" | "sigmf-meta" | "sigmf-data" => path.with_extension(name),
            _ => path.with_added_extension(name),
        };
        Self { meta: member("sigmf-meta"), data: member("sigmf-data") }
    }
}

/// Reads the metadata of the recording at `path`, and checks it against the samples.
pub(crate) fn open(path: &Path) -> Outcome<(Header, Pair)> {
    let mut pair = Pair::of(path);
    if extension(path) == "sigmf" && path.is_file() {
        refuse!("it is a SigMF archive; unpack it with `tar xf`, and read the .sigmf-meta file in it");
    }
    let size = |path: &Path| match path.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(metadata.len()),
        _ => Err(Problem(format!("a SigMF recording is two files, and {} is missing", path.display()))),
    };
    if size(&pair.meta)? > MAX_METADATA_BYTES {
        refuse!("its metadata is over the limit of 256 MiB; read the samples alone, with their type as `format`");
    }
    let meta: Value = serde_json::from_str(std::fs::read_to_string(&pair.meta)?.trim_start_matches('\u{feff}'))
        .map_err(|error| Problem(format!("its metadata is not valid JSON: {error}")))?;
    let global = &meta["global"];
    if let Some(name) = global["core:dataset"].as_str().and_then(|name| Path::new(name).file_name()) {
        pair.data = pair.meta.with_file_name(name);
    }
    let datatype = &global["core:datatype"];
    let Some(samples) = datatype.as_str().and_then(SampleType::named) else {
        refuse!("its core:datatype is {datatype}, not a SigMF type such as \"cf32_le\"");
    };
    let channels = count(global, "core:num_channels", 1)?;
    if channels == 0 {
        refuse!("its core:num_channels is 0");
    }
    let captures = meta["captures"].as_array().map_or(&[][..], Vec::as_slice);
    if captures.iter().skip(1).any(|capture| !matches!(count(capture, "core:header_bytes", 0), Ok(0))) {
        refuse!("it has headers between its captures; read it as raw samples, with `shape` and `line_header`");
    }
    let mut header = Header::of_channels(channels as usize, samples.complex, samples.encoding);
    header.rate = global["core:sample_rate"].as_f64().filter(|rate| *rate > 0.0);
    header.start = count(&meta["captures"][0], "core:header_bytes", 0)?;
    header.fit(size(&pair.data)?.saturating_sub(count(global, "core:trailing_bytes", 0)?))?;
    Ok((header, pair))
}

fn count(object: &Value, key: &str, default: u64) -> Outcome<u64> {
    match (&object[key], object[key].as_f64()) {
        (Value::Null, _) => Ok(default),
        (_, Some(count)) if count >= 0.0 && count.fract() == 0.0 => Ok(count as u64),
        (value, _) => refuse!("its {key} is {value}, not a count"),
    }
}

pub(crate) fn metadata(samples: SampleType, channels: u64, rate: Option<f64>) -> String {
    let mut global = json!({
        "core:datatype": samples.to_string(),
        "core:num_channels": channels,
        "core:recorder": "gedae",
        "core:version": "1.2.0",
    });
    if let Some(rate) = rate {
        global["core:sample_rate"] = rate.into();
    }
    format!("{:#}\n", json!({ "global": global, "captures": [{ "core:sample_start": 0 }], "annotations": [] }))
}
