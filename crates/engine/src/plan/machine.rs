//! The sizes that the planner takes from this computer.

use std::fs::read_to_string;
use std::sync::OnceLock;

/// A virtual machine is told of its host's whole L3, most of which its neighbours fill.
const MOST_L3_PER_CORE: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    /// Those that this process may use.
    pub cores: usize,
    /// Bytes in one core's caches, and in its cores' share of the last.
    pub l1: usize,
    pub l2: usize,
    pub l3: usize,
    pub memory: Option<u64>,
}

impl Machine {
    /// Where the system does not say, the sizes are those of a modest recent processor.
    pub fn here() -> Machine {
        static HERE: OnceLock<Machine> = OnceLock::new();
        *HERE.get_or_init(|| {
            let cache = |index: usize| {
                let size = read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).ok()?;
                Some(size.trim().strip_suffix('K')?.parse::<usize>().ok()? << 10)
            };
            let memory = read_to_string("/proc/meminfo").ok().and_then(|text| {
                let line = text.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
                Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
            });
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            Machine {
                cores,
                l1: cache(0).unwrap_or(32 << 10),
                l2: cache(2).unwrap_or(1 << 20),
                l3: cache(3).unwrap_or(MOST_L3_PER_CORE).min(cores * MOST_L3_PER_CORE),
                memory,
            }
        })
    }
}
