//! Reduces a stream to lines in bounded memory. Neighbouring values merge into their least and greatest, so that no
//! spike is lost.

use super::MAX_LINES;

/// At least half of these are used, which is about one for each pixel.
const MAX_BUCKETS: usize = 2048;

pub(super) struct Line {
    pub name: String,
    /// A `y` that is not finite is a gap.
    pub points: Vec<[f64; 2]>,
}

/// The least and the greatest of the finite values.
#[derive(Clone, Copy)]
struct Bucket(f32, f32);

impl Bucket {
    const EMPTY: Self = Self(f32::INFINITY, f32::NEG_INFINITY);

    fn merge(self, other: Self) -> Self {
        Self(if other.0 < self.0 { other.0 } else { self.0 }, if other.1 > self.1 { other.1 } else { self.1 })
    }

    fn add(&mut self, value: f32) {
        *self = self.merge(if value.is_finite() { Self(value, value) } else { Self::EMPTY });
    }
}

/// A line that sweeps each bucket, which is `step` wide.
fn sweep(name: String, buckets: impl Iterator<Item = Bucket>, step: f64) -> Line {
    let mut points: Vec<[f64; 2]> = Vec::new();
    for (i, Bucket(low, high)) in buckets.enumerate() {
        let (x, mut ends) = (i as f64 * step, [low, high].map(f64::from));
        if points.last().is_some_and(|[_, last]| (last - ends[1]).abs() < (last - ends[0]).abs()) {
            ends.reverse();
        }
        points.extend(ends[..if low < high { 2 } else { 1 }].iter().map(|&y| [x, y]));
    }
    Line { name, points }
}

/// A line for each channel.
pub(super) struct OverTime {
    names: Vec<String>,
    /// `[time][channel]`.
    buckets: Vec<Bucket>,
    ticks_per_bucket: u64,
    values: u64,
}

impl OverTime {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, buckets: Vec::new(), ticks_per_bucket: 1, values: 0 }
    }

    pub fn ticks(&self) -> u64 {
        self.values / self.names.len() as u64
    }

    pub fn push(&mut self, mut values: &[f32]) {
        let channels = self.names.len();
        while !values.is_empty() {
            if self.ticks() / self.ticks_per_bucket == MAX_BUCKETS as u64 {
                self.halve();
            }
            let span = self.ticks_per_bucket * channels as u64;
            let start = (self.values / span) as usize * channels;
            self.buckets.resize(start + channels, Bucket::EMPTY);
            let (now, later) = values.split_at((span - self.values % span).min(values.len() as u64) as usize);
            for first in 0..channels.min(now.len()) {
                let bucket = &mut self.buckets[start + ((self.values + first as u64) % channels as u64) as usize];
                now[first..].iter().step_by(channels).for_each(|&value| bucket.add(value));
            }
            (self.values, values) = (self.values + now.len() as u64, later);
        }
    }

    fn halve(&mut self) {
        let channels = self.names.len();
        let pairs = self.buckets.chunks(2 * channels);
        self.buckets = pairs.flat_map(|pair| (0..channels).map(move |i| pair[i].merge(pair[channels + i]))).collect();
        self.ticks_per_bucket *= 2;
    }

    /// `tick` is the length of one along the x axis.
    pub fn lines(&self, tick: f64) -> Vec<Line> {
        let channel = |i| self.buckets.iter().copied().skip(i).step_by(self.names.len());
        let step = tick * self.ticks_per_bucket as f64;
        self.names.iter().enumerate().map(|(i, name)| sweep(name.clone(), channel(i), step)).collect()
    }
}

/// A line for each of a few vectors, or the greatest, the mean and the least of many.
pub(super) struct OverIndex {
    length: usize,
    /// What a vector is called in the legend.
    noun: &'static str,
    pooled: usize,
    first_vectors: Vec<Vec<Bucket>>,
    /// Over all vectors: the extremes, and the sum and count of the finite values.
    totals: Vec<(Bucket, f64, u64)>,
    values: u64,
}

impl OverIndex {
    pub fn new(length: usize, noun: &'static str) -> Self {
        let pooled = length.div_ceil(MAX_BUCKETS);
        let totals = vec![(Bucket::EMPTY, 0.0, 0); length.div_ceil(pooled)];
        Self { length, noun, pooled, first_vectors: Vec::new(), totals, values: 0 }
    }

    pub fn push(&mut self, mut values: &[f32]) {
        while !values.is_empty() {
            let (vector, index) = (self.values / self.length as u64, (self.values % self.length as u64) as usize);
            if index == 0 && vector < MAX_LINES as u64 {
                self.first_vectors.push(vec![Bucket::EMPTY; self.totals.len()]);
            }
            let mut own = self.first_vectors.get_mut(vector as usize);
            let (now, later) = values.split_at((self.length - index).min(values.len()));
            for (i, pool) in crate::picture::pools(now, index, self.pooled) {
                let (extremes, sum, count) = &mut self.totals[i];
                for &value in pool.iter().filter(|value| value.is_finite()) {
                    extremes.add(value);
                    (*sum, *count) = (*sum + f64::from(value), *count + 1);
                    own.iter_mut().for_each(|own| own[i].add(value));
                }
            }
            (self.values, values) = (self.values + now.len() as u64, later);
        }
    }

    pub fn lines(&self) -> Vec<Line> {
        let (vectors, step) = (self.values / self.length as u64, self.pooled as f64);
        if vectors <= MAX_LINES as u64 {
            let line =
                |(i, buckets): (usize, &Vec<_>)| sweep(format!("{} {i}", self.noun), buckets.iter().copied(), step);
            return self.first_vectors.iter().enumerate().map(line).collect();
        }
        let line = |name: &str, value: fn(&(Bucket, f64, u64)) -> f32| {
            sweep(format!("{name} of {vectors}"), self.totals.iter().map(value).map(|y| Bucket(y, y)), step)
        };
        vec![
            line("maximum", |(extremes, ..)| extremes.1),
            line("mean", |(_, sum, count)| (sum / *count as f64) as f32),
            line("minimum", |(extremes, ..)| extremes.0),
        ]
    }
}
