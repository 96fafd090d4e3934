//! How many tokens each stream has, as a function of the sources' lengths, which a pipe reveals only as it runs.

use super::{BoxId, SourceId};

crate::typed_index!(
    /// A length that several streams may share.
    LengthId
);

/// What is known of a length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// These tokens exist, and no later input changes them.
    pub tokens: u64,
    /// No more will follow.
    pub complete: bool,
}

impl Count {
    /// More than any run reaches, with room left for arithmetic.
    pub const ENDLESS: Count = Count { tokens: 1 << 53, complete: false };

    pub fn exactly(tokens: u64) -> Self {
        Self { tokens, complete: true }
    }

    pub fn known(self) -> Option<u64> {
        self.complete.then_some(self.tokens)
    }
}

/// `n` tokens become `(n * mul + add) / div`, kept within `least..=most`. None become none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LengthRule {
    pub mul: u64,
    pub add: i64,
    pub div: u64,
    /// Whether a last, partial token counts.
    pub round_up: bool,
    pub least: u64,
    pub most: Option<u64>,
}

impl LengthRule {
    pub const SAME: LengthRule = LengthRule { mul: 1, add: 0, div: 1, round_up: true, least: 0, most: None };

    fn apply(self, input: Count) -> Count {
        let scaled = i128::from(input.tokens) * i128::from(self.mul) + i128::from(self.add);
        // A partial token is certain only at the end: until then more input could still change it.
        let partial = if input.complete && self.round_up { self.div - 1 } else { 0 };
        let whole = (scaled + i128::from(partial)).div_euclid(self.div.into());
        let least = if input.complete { self.least } else { 0 };
        let tokens = if input.tokens == 0 { 0 } else { whole.clamp(least.into(), Count::ENDLESS.tokens.into()) as u64 };
        match self.most {
            Some(most) if tokens >= most => Count::exactly(most),
            _ => Count { tokens, complete: input.complete },
        }
    }

    /// The fewest input tokens that fill `output` whole tokens.
    fn invert(self, output: Count) -> Count {
        let scaled = i128::from(output.tokens) * i128::from(self.div) - i128::from(self.add);
        let tokens = (scaled + i128::from(self.mul) - 1).div_euclid(self.mul.into());
        let tokens = if output.tokens == 0 { 0 } else { tokens.clamp(1, Count::ENDLESS.tokens.into()) as u64 };
        Count { tokens, ..output }
    }
}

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
    /// Long enough to give the other length under the rule: a generator that has met something.
    Filling(LengthId, LengthRule),
    Meet(LengthId, LengthId, BoxId),
}

impl Length {
    fn operands(self) -> impl Iterator<Item = LengthId> {
        let operands = match self {
            Self::Supplied(_) | Self::Fixed(_) => [None, None],
            Self::Scaled(of, _) | Self::Filling(of, _) => [Some(of), None],
            Self::Meet(first, second, _) => [Some(first), Some(second)],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    length: Length,
    /// Whether it still depends on generators with no count alone.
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
            Some(most) if open => self.push(Length::Fixed(most), false, rate),
            _ => self.push(Length::Scaled(of, rule), open, rate),
        }
    }

    /// The length of a box in which two streams meet.
    pub fn meet(&mut self, first: LengthId, second: LengthId, at: BoxId) -> LengthId {
        match (self.entries[first.0].open, self.entries[second.0].open) {
            _ if first == second => first,
            (true, false) => self.bind(first, second),
            (false, true) => self.bind(second, first),
            (open, _) => self.push(Length::Meet(first, second, at), open, self.rate(first).or(self.rate(second))),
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

    /// Makes the generators behind `open` just long enough for it to match `closed`.
    fn bind(&mut self, open: LengthId, closed: LengthId) -> LengthId {
        let mut pending = vec![(open, closed)];
        while let Some((id, target)) = pending.pop() {
            if !std::mem::take(&mut self.entries[id.0].open) {
                continue;
            }
            match self.entries[id.0].length {
                Length::Scaled(of, rule) => pending.push((of, self.push(Length::Filling(target, rule), false, None))),
                Length::Meet(first, second, _) => pending.extend([(first, target), (second, target)]),
                _ => {}
            }
            self.entries[id.0].length = Length::Filling(target, LengthRule::SAME);
        }
        // What else was derived from those generators is now finite too.
        for index in 0..self.entries.len() {
            let Entry { length, open, .. } = self.entries[index];
            if open && length.operands().next().is_some() {
                self.entries[index].open = length.operands().all(|operand| self.entries[operand.0].open);
            }
        }
        closed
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
                Length::Filling(of, rule) => rule.invert(counts[of.0]),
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
mod tests {
    use super::*;

    const FRAMES_OF_8: LengthRule = LengthRule { div: 8, least: 1, ..LengthRule::SAME };

    #[test]
    fn a_partial_token_counts_only_at_the_end() {
        assert_eq!(FRAMES_OF_8.apply(Count { tokens: 17, complete: false }).tokens, 2);
        assert_eq!(FRAMES_OF_8.apply(Count::exactly(17)), Count::exactly(3));
        assert_eq!(FRAMES_OF_8.apply(Count::exactly(0)), Count::exactly(0));
    }

    #[test]
    fn a_generator_is_as_long_as_what_it_meets() {
        let mut lengths = Lengths::default();
        let tone = lengths.generator(None, None);
        let frames = lengths.scaled(tone, FRAMES_OF_8);
        let file = lengths.source(SourceId(0), None);
        lengths.meet(frames, file, BoxId(0));
        let counts = lengths.order().counts(|_| Count::exactly(5)).unwrap();
        assert_eq!((counts[tone.0], counts[frames.0]), (Count::exactly(40), Count::exactly(5)));
    }

    #[test]
    fn unequal_streams_give_both_counts() {
        let mut lengths = Lengths::default();
        let [first, second] = [3, 4].map(|count| lengths.generator(Some(count), None));
        lengths.meet(first, second, BoxId(7));
        let mismatch = lengths.order().counts(|_| Count::ENDLESS).unwrap_err();
        assert_eq!(mismatch, Mismatch { at: BoxId(7), counts: [Count::exactly(3), Count::exactly(4)] });
    }
}
