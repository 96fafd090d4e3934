//! An elementwise step: assembled for the arena, and for system memory where it does its own gets and put.

use gedae_kernels::map::{self, Ports, Program, Results};
use gedae_kernels::{Core, LANES, Line};

use super::mover::Mover;
use crate::schedule::{Instruction, Map, Operand, Transfer};

pub(super) struct MapKernel {
    once: Program,
    /// For the elements that are in the local store, and for those that ports reach.
    local: Program,
    direct: Program,
    /// Whether its first slots are the put's first elements, so that the two programs can share a row.
    puts_in_order: bool,
}

impl MapKernel {
    pub fn new(map: &Map, bases: &[usize]) -> Self {
        let bound = |&Operand { local, offset, step, temporary }: &Operand| map::Operand {
            line: Line { offset: bases[local.0] + offset, step },
            temporary,
        };
        let bind = |operands: &[Operand]| operands.iter().map(bound).collect::<Vec<_>>();
        let bind_all = |all: &[Instruction]| all.iter().map(|each| each.with_operands(bound)).collect::<Vec<_>>();
        let parts = |Transfer { place, .. }: &Transfer| {
            let part = |part| Operand {
                local: place.local,
                offset: part * LANES,
                step: place.parts * LANES,
                temporary: false,
            };
            bind(&(0..place.parts).map(part).collect::<Vec<_>>())
        };
        let (once, each, results) = (bind_all(&map.once), bind_all(&map.each), bind(&map.results));
        let order = map.put.as_ref().map(|place| map.put_order(place).expect("only such a put is fused"));
        let delivered = order.as_ref().map_or(Results::Kept(&results), |order| Results::Put { parts: &results, order });
        Self {
            once: Program::new(&once, &[], Results::All),
            local: Program::new(&each, &[], Results::Kept(&results)),
            direct: Program::new(&each, &map.gets.iter().map(parts).collect::<Vec<_>>(), delivered),
            puts_in_order: order.is_some_and(|order| order.into_iter().eq(0..map.count as u32)),
        }
    }

    pub fn fire(&self, core: &mut Core, map: &Map, mover: &mut Mover) {
        let mut ports = Ports { streaming: mover.firer.stage.streaming, ..Ports::default() };
        self.once.run(core, &ports, 0..1);
        let reached = mover.open(&mut ports, map, self.puts_in_order);
        self.direct.run(core, &ports, 0..reached);
        if reached < map.count {
            map.gets.iter().for_each(|get| mover.get(core, get, reached));
            self.local.run(core, &ports, reached..map.count);
            map.put.iter().for_each(|place| mover.put(core, place, reached));
        }
    }
}
