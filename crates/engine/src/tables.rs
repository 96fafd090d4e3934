//! A graph's partition, map and strip tables, with their names resolved.

use std::fmt;

use gedae_primitives::ir::BoxId;

use crate::Location;

/// The partition, map and strip tables. Names, boxes and SPE lists are valid; whether they can be honoured is for the
/// planner to say.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// No box is in two.
    pub partitions: Vec<Partition>,
    /// Map and strip entries that name a box. They are for the stage that the planner gives that box.
    pub by_box: Vec<(BoxId, Settings)>,
}

#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub name: String,
    pub boxes: Vec<BoxId>,
    pub location: Location,
    pub settings: Settings,
}

/// One stage's entries in the map and strip tables.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub spes: Option<SpeSet>,
    pub rows: Option<usize>,
    pub buffers: Option<usize>,
    pub tile: Option<[usize; 2]>,
    pub map_location: Location,
    pub strips_location: Location,
}

impl Settings {
    pub fn has_strips(&self) -> bool {
        self.rows.is_some() || self.tile.is_some() || self.buffers.is_some()
    }
}

impl Tables {
    pub fn settings(&self) -> impl Iterator<Item = &Settings> {
        self.partitions.iter().map(|partition| &partition.settings).chain(self.by_box.iter().map(|(_, entry)| entry))
    }

    /// One more than the highest SPE that the map names, or 0.
    pub fn spes_named(&self) -> usize {
        let highest = self.settings().filter_map(|settings| match &settings.spes {
            Some(SpeSet::List(spes)) => spes.last().copied(),
            _ => None,
        });
        highest.max().map_or(0, |highest| highest + 1)
    }
}

/// The most SPEs that a plan may have.
pub const MAX_SPES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpeSet {
    All,
    /// Ascending, and not empty.
    List(Vec<usize>),
}

/// Reads `all` or `0-3,6`.
impl std::str::FromStr for SpeSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim() == "all" {
            return Ok(Self::All);
        }
        let number = |text: &str| match text.trim().parse() {
            Ok(spe) if spe < MAX_SPES => Ok(spe),
            Ok(spe) => Err(format!("there is no SPE {spe}: the limit is {MAX_SPES} SPEs, numbered from 0")),
            Err(_) => Err(format!("{:?} is not an SPE's number", text.trim())),
        };
        let mut named = [false; MAX_SPES];
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (number(first)?, number(last)?);
            if first > last {
                return Err(format!("the range {first}-{last} runs backwards"));
            }
            named[first..=last].fill(true);
        }
        Ok(Self::List((0..MAX_SPES).filter(|&spe| named[spe]).collect()))
    }
}

impl fmt::Display for SpeSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self::List(spes) = self else { return formatter.write_str("all") };
        let runs = spes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        formatter.write_str(&runs.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spe_lists_read_back() {
        let spes: SpeSet = "6, 0-3,2".parse().unwrap();
        assert_eq!((&spes, spes.to_string()), (&SpeSet::List(vec![0, 1, 2, 3, 6]), "0-3,6".into()));
    }
}
