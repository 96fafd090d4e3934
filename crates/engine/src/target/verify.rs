//! Checks a schedule against its target's rules. It shares no logic with the lowering that made it.

use super::{Route, Schedule, Stage, Target, Transfer};

/// Fails with the message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Target {
    /// The first rule that the schedule breaks.
    pub fn verify(&self, schedule: &Schedule) -> Result<(), String> {
        require!(schedule.spes <= self.spes, "it uses {} SPEs of {}", schedule.spes, self.spes);
        require!(schedule.rounds > 0, "it has no rounds");
        for stage in &schedule.stages {
            self.verify_stage(stage, schedule.spes).map_err(|broken| format!("stage {:?}: {broken}", stage.name))?;
        }
        for link in &schedule.links {
            require!(link.from < link.to && link.to < schedule.stages.len(), "a stage waits for a later one");
            if link.route == Route::LocalStores {
                // Both must be running at once, and neither may wait for a whole round of the other.
                let is_alone = |index: usize| {
                    let mut others = schedule.stages.iter().enumerate().filter(|&(other, _)| other != index);
                    others.all(|(_, other)| other.spes.iter().all(|spe| !schedule.stages[index].spes.contains(spe)))
                };
                let (from, to) = (&schedule.stages[link.from], &schedule.stages[link.to]);
                let is_sole =
                    schedule.links.iter().filter(|other| other.from == link.from || other.to == link.to).count() == 1;
                require!(
                    is_alone(link.from) && is_alone(link.to) && is_sole && from.strips == to.strips,
                    "{:?} cannot put straight into {:?} without a deadlock",
                    from.name,
                    to.name
                );
            }
        }
        Ok(())
    }

    fn verify_stage(&self, stage: &Stage, spes: usize) -> Result<(), String> {
        require!(!stage.spes.is_empty() && stage.spes.iter().all(|&spe| spe < spes), "it is not on SPEs that exist");
        require!((1..=stage.buffers).contains(&stage.in_flight), "it has more strips in flight than buffers");
        let mut store: Vec<_> = stage.store.iter().collect();
        store.sort_by_key(|buffer| buffer.offset);
        let mut free_from = self.code_and_stack;
        for buffer in store {
            require!(buffer.offset >= free_from, "{} overlaps what lies before it", buffer.label);
            require!(buffer.offset.is_multiple_of(self.dma.alignment), "{} is not aligned", buffer.label);
            free_from = buffer.offset + buffer.bytes;
        }
        require!(free_from <= self.local_store, "it needs {free_from} bytes of a local store of {}", self.local_store);
        let room = stage.store.first().map_or(0, |buffer| buffer.bytes);
        for transfers in [&stage.gets, std::slice::from_ref(&stage.put)] {
            let mut end = 0;
            for transfer in transfers {
                let broken = |rule| format!("the transfer of {:?} {rule}", transfer.box_name);
                self.verify_transfer(transfer).map_err(broken)?;
                require!(transfer.offset + transfer.bytes() <= room, "{}", broken("overruns its buffer".into()));
                require!(transfer.offset >= end, "{}", broken("overlaps another".into()));
                end = transfer.offset + transfer.bytes();
            }
        }
        Ok(())
    }

    fn verify_transfer(&self, transfer: &Transfer) -> Result<(), String> {
        let &Transfer { offset, runs, run_bytes, alignment, entry_bytes, commands, .. } = transfer;
        let rules = self.dma;
        require!(runs > 0 && run_bytes > 0 && alignment > 0, "moves nothing");
        require!(
            (1..=rules.largest).contains(&entry_bytes),
            "moves {entry_bytes} bytes at once, over {}",
            rules.largest
        );
        for (what, bytes) in
            [("run", run_bytes), ("entry", entry_bytes), ("local offset", offset), ("far offset", alignment)]
        {
            require!(
                bytes.is_multiple_of(rules.alignment),
                "has a {what} of {bytes} bytes, off the alignment of {}",
                rules.alignment
            );
        }
        let entries = runs * run_bytes.div_ceil(entry_bytes);
        require!(
            entries <= commands * rules.list_entries,
            "has {entries} entries in {commands} lists of {}",
            rules.list_entries
        );
        require!(commands <= rules.queue, "needs {commands} places in a queue of {}", rules.queue);
        Ok(())
    }
}
