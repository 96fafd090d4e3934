//! Turns instructions from memory to memory into steps on the accumulators. A value is stored only when its accumulator
//! is wanted for another and something is still to read it.

use super::step::{Action, Address, Step};
use super::{Arithmetic, Instruction, Opcode, Operand, Results};

pub(super) fn assemble(instructions: &[Instruction], gets: &[Vec<Operand>], results: Results) -> Vec<Step> {
    let instructions: Vec<_> = instructions.iter().map(in_halves).collect();
    let wanted = &match results {
        Results::All => instructions.iter().flat_map(|instruction| instruction.outputs.clone()).collect(),
        Results::Kept(operands) | Results::Put { parts: operands, .. } => operands.to_vec(),
    };
    let gets = (0..).zip(gets.iter().cloned()).collect();
    let mut assembler = Assembler { rest: &instructions, wanted, gets, held: [None; 2], steps: Vec::new() };
    for instruction in &instructions {
        assembler.instruction(instruction);
    }
    match results {
        Results::All | Results::Kept(_) => wanted.iter().for_each(|operand| assembler.settle(*operand)),
        Results::Put { .. } => {
            wanted.iter().for_each(|operand| assembler.fetch(*operand));
            assembler.bring(wanted);
        }
    }
    assembler.steps
}

/// The instruction with each double as its two halves.
fn in_halves(instruction: &Instruction) -> Instruction {
    let (doubles_in, doubles_out) = match instruction.opcode {
        Opcode::Double(Arithmetic::Splat) | Opcode::Widen | Opcode::Join => (false, true),
        Opcode::Double(_) | Opcode::Ramp(_) => (true, true),
        Opcode::Single(Arithmetic::Cis) | Opcode::Narrow | Opcode::Uniform(_) => (true, false),
        Opcode::Single(_) | Opcode::ComplexMultiply => (false, false),
    };
    let split = |operands: &[Operand], doubles: bool| {
        let halves = |operand: &Operand| [*operand, Operand { line: operand.line.imag(), ..*operand }];
        if doubles { operands.iter().flat_map(halves).collect() } else { operands.to_vec() }
    };
    let (inputs, outputs) = (split(&instruction.inputs, doubles_in), split(&instruction.outputs, doubles_out));
    Instruction { opcode: instruction.opcode, inputs, outputs }
}

/// What an accumulator holds.
#[derive(Clone, Copy)]
struct Held {
    operand: Operand,
    is_stored: bool,
}

struct Assembler<'a> {
    /// The instructions whose inputs are still to be read.
    rest: &'a [Instruction],
    wanted: &'a [Operand],
    /// The ports that have not been read yet, with their operands.
    gets: Vec<(u8, Vec<Operand>)>,
    held: [Option<Held>; 2],
    steps: Vec<Step>,
}

impl Assembler<'_> {
    fn instruction(&mut self, Instruction { opcode, inputs, outputs }: &Instruction) {
        // The first input comes last, so that it stays in the accumulators.
        outputs.iter().chain(inputs.iter().rev()).for_each(|operand| self.fetch(*operand));
        let on_one = match opcode {
            Opcode::Single(Arithmetic::Add | Arithmetic::Multiply)
                if self.holds(0, inputs[1]) && self.holds(1, inputs[0]) =>
            {
                return self.on_both(*opcode, &[inputs[1], inputs[0]], outputs);
            }
            _ if inputs.len() == 2 && self.holds(0, inputs[0]) && self.holds(1, inputs[1]) => {
                return self.on_both(*opcode, inputs, outputs);
            }
            Opcode::Single(Arithmetic::Copy) => None,
            Opcode::Single(Arithmetic::Splat) => Some(Action::Splat),
            Opcode::Single(Arithmetic::Add) => Some(Action::Add),
            Opcode::Single(Arithmetic::Subtract) => Some(Action::Subtract),
            Opcode::Single(Arithmetic::Multiply) if inputs[1].line.step == 1 => Some(Action::ScaleByTable),
            Opcode::Single(Arithmetic::Multiply) => Some(Action::Multiply),
            Opcode::Single(Arithmetic::Negate) => Some(Action::Negate),
            _ => return self.on_both(*opcode, inputs, outputs),
        };
        self.on_either(on_one, inputs, outputs);
    }

    /// An instruction that can use whichever accumulator suits. With no action it is a copy.
    fn on_either(&mut self, action: Option<Action>, inputs: &[Operand], outputs: &[Operand]) {
        let commutes = matches!(action, Some(Action::Add | Action::Multiply));
        let (own, other) = match *inputs {
            [table] if action == Some(Action::Splat) => (None, Some(table)),
            [a, b] if commutes && self.holder(a).is_none() && self.holder(b).is_some() => (Some(b), Some(a)),
            _ => (Some(inputs[0]), inputs.get(1).copied()),
        };
        other.inspect(|other| self.settle(*other));
        let half = own.and_then(|own| self.holder(own)).unwrap_or(self.spare_half());
        own.inspect(|own| self.load(half, *own));
        self.overwrite(&[(half, Some(outputs[0]))], outputs);
        action.inspect(|action| self.push_half(*action, half, other.map(Address::from).unwrap_or_default()));
    }

    fn on_both(&mut self, opcode: Opcode, inputs: &[Operand], outputs: &[Operand]) {
        let (in_registers, in_memory) = inputs.split_at(match opcode {
            Opcode::Double(Arithmetic::Splat) => 0,
            Opcode::Single(Arithmetic::Decibels) => 1,
            _ => inputs.len().min(2),
        });
        in_memory.iter().for_each(|operand| self.settle(*operand));
        self.bring(in_registers);
        let results = [(0, Some(outputs[0])), (1, outputs.get(1).copied())];
        let narrows = matches!(opcode, Opcode::Narrow | Opcode::Uniform(_));
        self.overwrite(&results[..if narrows { 2 } else { outputs.len().min(2) }], outputs);
        let action = match opcode {
            Opcode::Double(Arithmetic::Copy) => return,
            Opcode::Double(function) => {
                let doubles = in_memory.iter().chain(&outputs[2..]).step_by(2).copied().collect::<Vec<_>>();
                // A function that has no use for its address may still check it.
                return self.push(Action::Double(function), if doubles.is_empty() { &outputs[..1] } else { &doubles });
            }
            Opcode::Single(function) => Action::Single(function),
            Opcode::ComplexMultiply if in_memory[0].line.step == 1 => Action::MultiplyByTable,
            Opcode::ComplexMultiply => Action::ComplexMultiply,
            Opcode::Ramp(pace) => Action::Ramp(pace),
            Opcode::Widen => Action::Widen,
            Opcode::Narrow => Action::Narrow,
            Opcode::Join => Action::Join,
            Opcode::Uniform(key) => Action::Uniform(key),
        };
        self.push(action, in_memory);
    }

    /// Ends the reading of an instruction that writes `outputs`, and gives each of these accumulators its result.
    fn overwrite(&mut self, results: &[(usize, Option<Operand>)], outputs: &[Operand]) {
        self.rest = &self.rest[1..];
        for held in &mut self.held {
            held.take_if(|held| outputs.contains(&held.operand));
        }
        for &(half, result) in results {
            self.vacate(half);
            self.held[half] = result.map(|operand| Held { operand, is_stored: false });
        }
    }

    /// Whether the operand is read before it is next written.
    fn is_needed(&self, operand: Operand) -> bool {
        let touches = |next: &&Instruction| next.inputs.contains(&operand) || next.outputs.contains(&operand);
        self.rest.iter().find(touches).map_or(self.wanted.contains(&operand), |next| next.inputs.contains(&operand))
    }

    /// An accumulator whose value is not needed, if there is one.
    fn spare_half(&self) -> usize {
        let is_busy = |half: usize| self.held[half].is_some_and(|held| self.is_needed(held.operand));
        usize::from(is_busy(0) && !is_busy(1))
    }

    fn holds(&self, half: usize, operand: Operand) -> bool {
        self.held[half].is_some_and(|held| held.operand == operand)
    }

    fn holder(&self, operand: Operand) -> Option<usize> {
        (0..2).find(|half| self.holds(*half, operand))
    }

    /// Reads the port that has this operand, if one still does.
    fn fetch(&mut self, operand: Operand) {
        if let Some(index) = self.gets.iter().position(|(_, parts)| parts.contains(&operand)) {
            let (port, parts) = self.gets.remove(index);
            let (first, mut halves) = (if parts.len() == 1 { self.spare_half() } else { 0 }, [false; 2]);
            for (half, operand) in (first..).zip(parts) {
                self.vacate(half);
                (self.held[half], halves[half]) = (Some(Held { operand, is_stored: false }), true);
            }
            self.steps.push(Step { action: Action::Get(port), halves, addresses: Default::default() });
        }
    }

    /// Makes sure that the operand's memory has its value.
    fn settle(&mut self, operand: Operand) {
        self.fetch(operand);
        (0..2).for_each(|half| {
            if self.holds(half, operand) {
                self.store(half);
            }
        });
    }

    fn store(&mut self, half: usize) {
        if let Some(Held { operand, is_stored: false }) = self.held[half] {
            self.push_half(Action::Store, half, operand.into());
            self.held[half] = Some(Held { operand, is_stored: true });
        }
    }

    fn vacate(&mut self, half: usize) {
        if self.held[half].is_some_and(|held| self.is_needed(held.operand)) {
            self.store(half);
        }
        self.held[half] = None;
    }

    fn load(&mut self, half: usize, operand: Operand) {
        if !self.holds(half, operand) {
            self.settle(operand);
            self.vacate(half);
            self.push_half(Action::Load, half, operand.into());
            self.held[half] = Some(Held { operand, is_stored: true });
        }
    }

    /// Brings up to two operands into the accumulators, in order.
    fn bring(&mut self, operands: &[Operand]) {
        operands.iter().enumerate().for_each(|(half, operand)| self.load(half, *operand));
    }

    fn push(&mut self, action: Action, operands: &[Operand]) {
        let addresses = [0, 1].map(|index| operands.get(index).copied().map(Address::from).unwrap_or_default());
        self.steps.push(Step { action, halves: [true; 2], addresses });
    }

    /// Adds an action on one accumulator: to a step that does the same on the other, if it may go that early.
    fn push_half(&mut self, action: Action, half: usize, address: Address) {
        let may_pass = |step: &&mut Step| {
            let either_stores = action == Action::Store || step.action == Action::Store;
            !(step.halves[half]
                || matches!(step.action, Action::Get(_))
                || either_stores && step.addresses[1 - half] == address)
        };
        match self.steps.iter_mut().rev().take_while(may_pass).filter(|step| step.action == action).last() {
            Some(step) => (step.halves[half], step.addresses[half]) = (true, address),
            None => self.steps.push(Step { action, halves: [half == 0, half == 1], addresses: [address; 2] }),
        }
    }
}
