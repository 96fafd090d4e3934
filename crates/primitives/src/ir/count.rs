//! Counts of tokens, and what a box that changes the rate makes of them.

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

    pub(super) fn apply(self, input: Count) -> Count {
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
    pub(super) fn invert(self, output: Count) -> Count {
        let scaled = i128::from(output.tokens) * i128::from(self.div) - i128::from(self.add);
        let tokens = (scaled + i128::from(self.mul) - 1).div_euclid(self.mul.into());
        let tokens = if output.tokens == 0 { 0 } else { tokens.clamp(1, Count::ENDLESS.tokens.into()) as u64 };
        Count { tokens, ..output }
    }
}
