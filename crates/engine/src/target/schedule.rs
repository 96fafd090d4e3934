//! A plan as a target would run it: plain data, which the verifier checks and the model times.

/// The stages in an order in which producers come first. Each has an SPE's whole local store while it runs there.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub spes: usize,
    pub stages: Vec<Stage>,
    pub links: Vec<Link>,
    /// The run is cut into this many rounds. In each, an SPE runs its share of one stage after another.
    pub rounds: u64,
    /// Tokens of the first source.
    pub frames: u64,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub name: String,
    /// They take the strips in turn.
    pub spes: Vec<usize>,
    pub strip: Strip,
    /// In the whole run.
    pub strips: u64,
    pub buffers: usize,
    /// How many strips an SPE has in hand at once: being got, worked on or put.
    pub in_flight: usize,
    /// Whether a sink takes its output.
    pub is_written: bool,
    pub gets: Vec<Transfer>,
    pub firings: Vec<Firing>,
    pub put: Transfer,
    pub store: Vec<Buffer>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strip {
    Rows(usize),
    Tile([usize; 2]),
}

/// One stage's data goes to another.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub route: Route,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Through a ring in system memory that holds two rounds.
    Memory,
    /// Strip by strip, from the producer's local store into the consumer's.
    LocalStores,
}

/// A part of the local store.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub label: String,
    pub offset: usize,
    pub bytes: usize,
}

#[derive(Clone, Debug)]
pub struct Firing {
    pub boxes: Vec<String>,
    pub ns: f64,
    pub flops: f64,
}

/// One strip's get or put: runs of bytes that lie end to end in a buffer, and a stride apart at the other end.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub box_name: String,
    pub route: Route,
    /// Where it starts in its buffer. Each strip in flight uses one like the first of [`Stage::store`].
    pub offset: usize,
    pub runs: usize,
    /// With any padding.
    pub run_bytes: usize,
    /// Every run of every strip starts at a multiple of this at the other end.
    pub alignment: usize,
    /// A run is cut into entries of at most this size.
    pub entry_bytes: usize,
    /// The entries are shared among this many commands, each a list if it has more than one.
    pub commands: usize,
}

impl Transfer {
    pub fn bytes(&self) -> usize {
        self.runs * self.run_bytes
    }

    pub fn entries(&self) -> usize {
        self.runs * self.run_bytes.div_ceil(self.entry_bytes)
    }
}

impl Stage {
    pub fn local_bytes(&self) -> usize {
        self.store.iter().map(|buffer| buffer.offset + buffer.bytes).max().unwrap_or(0)
    }
}

impl std::fmt::Display for Strip {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Rows(rows) => formatter.write_str(&crate::text::counted(rows as u64, "row")),
            Self::Tile([rows, columns]) => write!(formatter, "{rows}×{columns} tile"),
        }
    }
}

impl Strip {
    pub fn rows(self) -> usize {
        let (Self::Rows(rows) | Self::Tile([rows, _])) = self;
        rows
    }
}
