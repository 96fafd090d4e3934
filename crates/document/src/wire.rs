//! The notation of wires: `"raw -> taper -> match.y"`.

use std::ops::Range;

use crate::{Span, Spanned};

pub(crate) const ARROW: &str = "->";

/// One arrow of a wire. A port in the middle of a chain is the input of its box, so it belongs to `to` alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub from: End,
    pub to: End,
}

/// `box` or `box.port`. The box may not exist.
#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub box_name: Spanned<String>,
    pub port: Option<Spanned<String>>,
}

impl End {
    pub fn span(&self) -> Span {
        Span::new(self.box_name.span.start, self.port.as_ref().unwrap_or(&self.box_name).span.end)
    }

    pub fn port_name(&self) -> Option<&str> {
        self.port.as_ref().map(|port| port.as_str())
    }

    pub fn pin(&self) -> Pin<'_> {
        Pin { box_name: &self.box_name, port: self.port_name() }
    }
}

/// An end of a wire, as edits name it. A plain name converts to its box's default port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pin<'a> {
    pub box_name: &'a str,
    pub port: Option<&'a str>,
}

impl<'a> From<&'a str> for Pin<'a> {
    fn from(box_name: &'a str) -> Self {
        Self { box_name, port: None }
    }
}

impl<'a> From<(&'a str, &'a str)> for Pin<'a> {
    fn from((box_name, port): (&'a str, &'a str)) -> Self {
        Self { box_name, port: Some(port) }
    }
}

impl std::fmt::Display for Pin<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.box_name)?;
        self.port.iter().try_for_each(|port| write!(f, ".{port}"))
    }
}

/// Refuses, with the reason, a name that a wire could not spell.
pub fn check_box_name(name: &str) -> Result<(), &'static str> {
    if name.is_empty() {
        Err("a box needs a name")
    } else if name.contains(ARROW) {
        Err("a box's name cannot contain `->`")
    } else if name.trim() != name {
        Err("a box's name cannot start or end with a space")
    } else {
        Ok(())
    }
}

/// Where the box and the port of one end lie in a chain.
pub(crate) struct Stop {
    pub box_name: Range<usize>,
    pub port: Option<Range<usize>>,
}

impl Stop {
    pub fn pin<'a>(&self, chain: &'a str) -> Pin<'a> {
        Pin { box_name: &chain[self.box_name.clone()], port: self.port.clone().map(|port| &chain[port]) }
    }
}

/// The ends of a chain. A dot starts a port unless the whole end is the name of a box.
pub(crate) fn stops(chain: &str, is_box: impl Fn(&str) -> bool) -> Vec<Stop> {
    let range = |part: &str| Span::of(part.trim(), chain).range();
    let stop = |end: &str| match end.rsplit_once('.') {
        Some((name, port)) if !is_box(end.trim()) => Stop { box_name: range(name), port: Some(range(port)) },
        _ => Stop { box_name: range(end), port: None },
    };
    chain.split(ARROW).map(stop).collect()
}
