//! Places a stage's local buffers, so that those which are never live together share memory.

use std::ops::Range;

use crate::schedule::Code;

pub(super) fn pack(code: &mut Code) {
    let mut lives: Vec<Option<(usize, usize)>> = vec![None; code.locals.len()];
    for (position, step) in code.steps.iter().enumerate() {
        for local in step.work.locals() {
            lives[local.0].get_or_insert((position, position)).1 = position;
        }
    }
    let mut by_birth: Vec<_> = lives.iter().enumerate().filter_map(|(local, life)| Some(((*life)?, local))).collect();
    by_birth.sort_unstable();
    // The memory in use, in address order, each piece with the last step that needs it.
    let mut taken: Vec<(Range<usize>, usize)> = Vec::new();
    for ((birth, death), local) in by_birth {
        let local = &mut code.locals[local];
        if local.resident.is_some() {
            local.offset = code.resident;
            code.resident += local.size;
            continue;
        }
        taken.retain(|(_, until)| *until >= birth);
        let mut start = 0;
        let gap = taken.iter().position(|(piece, _)| {
            let fits = start + local.size <= piece.start;
            start = if fits { start } else { piece.end };
            fits
        });
        taken.insert(gap.unwrap_or(taken.len()), (start..start + local.size, death));
        local.offset = start;
        code.scratch = code.scratch.max(start + local.size);
    }
    // A table whose only use turned out to be dead code has no place.
    for (local, _) in code.locals.iter_mut().zip(&lives).filter(|(_, life)| life.is_none()) {
        (local.size, local.resident) = (0, None);
    }
}
