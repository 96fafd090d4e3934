//! How many tokens each stream has, as a function of the sources' lengths, which a pipe reveals only as it runs.

use std::collections::{BTreeMap, HashSet};

use super::{BoxId, Count, LengthRule, SourceId};

crate::typed_index!(
    /// A length that several streams may share.
    LengthId
);

/// Where a length that is not derived from others comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    Source(SourceId),
    /// A generator with no count that meets nothing finite.
    Endless,
}

#[derive(Clone, Copy, Debug)]
enum Length {
    Supplied(Supply),
    Fixed(u64),
    Scaled(LengthId, LengthRule),
    /// The start of a stream that has no end so far, and so has the most tokens that the rule allows.
    StartOf(LengthId, LengthRule),
    /// Long enough to give the other length under the rule: a generator that has met something.
    Filling(LengthId, LengthRule),
    /// What a generator needs to serve two readers.
    Longer(LengthId, LengthId),
    Meet(LengthId, LengthId, BoxId),
}

impl Length {
    fn operands(self) -> impl Iterator<Item = LengthId> {
        let operands = match self {
            Self::Supplied(_) | Self::Fixed(_) | Self::StartOf(..) => [None, None],
            Self::Scaled(of, _) | Self::Filling(of, _) => [Some(of), None],
            Self::Longer(first, second) | Self::Meet(first, second, _) => [Some(first), Some(second)],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    length: Length,
    /// Whether it still depends on generators with no count alone. Its operands are open if and only if it is.
    open: bool,
    rate: Option<f64>,
}

/// Two streams that meet at a box and are not equally long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub at: BoxId,
    pub counts: [Count; 2],
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [first, second] =
            self.counts.map(|count| format!("{}{}", if count.complete { "" } else { "at least " }, count.tokens));
        write!(formatter, "streams that meet must be equally long, but these have {first} and {second} tokens")
    }
}

/// Every length of a program.
#[derive(Clone, Debug, Default)]
pub struct Lengths {
    entries: Vec<Entry>,
}

impl Lengths {
    /// `rate` is in tokens a second.
    pub fn source(&mut self, source: SourceId, rate: Option<f64>) -> LengthId {
        self.push(Length::Supplied(Supply::Source(source)), false, rate)
    }

    /// A generator's length. With no `count` it is as long as what it meets, as is a loop's placeholder.
    pub fn generator(&mut self, count: Option<u64>, rate: Option<f64>) -> LengthId {
        self.push(count.map_or(Length::Supplied(Supply::Endless), Length::Fixed), count.is_none(), rate)
    }

    pub fn scaled(&mut self, of: LengthId, rule: LengthRule) -> LengthId {
        let Entry { open, rate, .. } = self.entries[of.0];
        let rate = rate.map(|rate| rate * rule.mul as f64 / rule.div as f64);
        match rule.most {
            Some(_) if open => self.push(Length::StartOf(of, rule), false, rate),
            _ => self.push(Length::Scaled(of, rule), open, rate),
        }
    }

    /// The length of a box in which two streams meet.
    pub fn meet(&mut self, first: LengthId, second: LengthId, at: BoxId) -> LengthId {
        let rate = self.rate(first).or(self.rate(second));
        let (open, closed) = match (self.is_open(first), self.is_open(second)) {
            _ if first == second => return first,
            (true, false) => (first, second),
            (false, true) => (second, first),
            (open, _) => return self.push(Length::Meet(first, second, at), open, rate),
        };
        let mut next = Some((open, closed));
        while let Some((open, closed)) = next {
            self.bind(open, closed);
            next = self.close_derived();
        }
        self.shorten_starts();
        match self.rate(closed) {
            None if rate.is_some() => self.push(Length::Scaled(closed, LengthRule::SAME), false, rate),
            _ => closed,
        }
    }

    /// Tokens a second, where a source or generator says.
    pub fn rate(&self, id: LengthId) -> Option<f64> {
        self.entries[id.0].rate
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn push(&mut self, length: Length, open: bool, rate: Option<f64>) -> LengthId {
        self.entries.push(Entry { length, open, rate });
        LengthId(self.entries.len() - 1)
    }

    fn is_open(&self, id: LengthId) -> bool {
        self.entries[id.0].open
    }

    /// Makes the generators behind `open` just long enough for it to match `closed`.
    fn bind(&mut self, open: LengthId, closed: LengthId) {
        // Open operands come first, so the last of these has heard from all its readers.
        let mut needs = BTreeMap::from([(open, closed)]);
        while let Some((id, need)) = needs.pop_last() {
            let entry = &mut self.entries[id.0];
            let length = std::mem::replace(&mut entry.length, Length::Filling(need, LengthRule::SAME));
            entry.open = false;
            for operand in length.operands() {
                let mut need = match length {
                    Length::Scaled(_, rule) => self.push(Length::Filling(need, rule), false, None),
                    _ => need,
                };
                if let Some(&other) = needs.get(&operand).filter(|&&other| other != need) {
                    need = self.push(Length::Longer(need, other), false, None);
                }
                needs.insert(operand, need);
            }
        }
    }

    /// Closes what was derived from generators that now have an end. It stops where one of those had met another
    /// generator, and gives that and the length that it must match.
    fn close_derived(&mut self) -> Option<(LengthId, LengthId)> {
        for id in (0..self.entries.len()).map(LengthId) {
            let Entry { length, open: true, .. } = self.entries[id.0] else { continue };
            match [true, false].map(|open| length.operands().find(|&operand| self.is_open(operand) == open)) {
                [Some(open), Some(closed)] => return Some((open, closed)),
                [None, Some(_)] => self.entries[id.0].open = false,
                [_, None] => {}
            }
        }
        None
    }

    /// The start of a stream that now has an end goes no further than that, unless the end came from this very start.
    fn shorten_starts(&mut self) {
        for id in (0..self.entries.len()).map(LengthId) {
            if let Length::StartOf(of, rule @ LengthRule { most: Some(most), .. }) = self.entries[id.0].length
                && !self.is_open(of)
            {
                self.entries[id.0].length =
                    if self.depends_on(of, id) { Length::Fixed(most) } else { Length::Scaled(of, rule) };
            }
        }
    }

    fn depends_on(&self, id: LengthId, other: LengthId) -> bool {
        let (mut seen, mut pending) = (HashSet::from([id]), vec![id]);
        while let Some(id) = pending.pop() {
            pending.extend(self.entries[id.0].length.operands().filter(|&operand| seen.insert(operand)));
        }
        seen.contains(&other)
    }

    /// The lengths in an order in which they can be worked out.
    pub fn order(&self) -> LengthOrder {
        let mut placed = vec![false; self.entries.len()];
        let mut steps = Vec::with_capacity(self.entries.len());
        let mut pending: Vec<_> = (0..self.entries.len()).rev().map(LengthId).collect();
        while let Some(&id) = pending.last() {
            let length = self.entries[id.0].length;
            if let Some(operand) = length.operands().find(|operand| !placed[operand.0]) {
                pending.push(operand);
                continue;
            }
            pending.pop();
            if !std::mem::replace(&mut placed[id.0], true) {
                steps.push((id, length));
            }
        }
        LengthOrder { steps }
    }
}

/// Works out every length from the sources', without allocating.
#[derive(Clone, Debug)]
pub struct LengthOrder {
    steps: Vec<(LengthId, Length)>,
}

impl LengthOrder {
    /// Fills `counts`, which is indexed by [`LengthId`].
    pub fn evaluate(&self, supply: impl Fn(Supply) -> Count, counts: &mut [Count]) -> Result<(), Mismatch> {
        for &(id, length) in &self.steps {
            counts[id.0] = match length {
                Length::Supplied(from) => supply(from),
                Length::Fixed(tokens) => Count::exactly(tokens),
                Length::Scaled(of, rule) => rule.apply(counts[of.0]),
                Length::StartOf(_, rule) => Count::exactly(rule.most.unwrap_or_default()),
                Length::Filling(of, rule) => rule.invert(counts[of.0]),
                Length::Longer(first, second) => {
                    let (first, second) = (counts[first.0], counts[second.0]);
                    Count { tokens: first.tokens.max(second.tokens), complete: first.complete && second.complete }
                }
                Length::Meet(first, second, at) => {
                    let (first, second) = (counts[first.0], counts[second.0]);
                    let outrun = |a: Count, b: Count| a.complete && b.tokens > a.tokens;
                    if outrun(first, second) || outrun(second, first) {
                        return Err(Mismatch { at, counts: [first, second] });
                    }
                    Count { tokens: first.tokens.min(second.tokens), complete: first.complete && second.complete }
                }
            };
        }
        Ok(())
    }

    /// [`LengthOrder::evaluate`] into a new list.
    pub fn counts(&self, supply: impl Fn(Supply) -> Count) -> Result<Vec<Count>, Mismatch> {
        let mut counts = vec![Count::default(); self.steps.len()];
        self.evaluate(supply, &mut counts).map(|()| counts)
    }
}

#[cfg(test)]
mod tests;
