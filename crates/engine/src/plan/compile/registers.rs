//! Gives the values of an elementwise program their places.

use gedae_kernels::LANES;
use gedae_kernels::map::{self, Arithmetic, DOUBLE, Opcode, TILE};

use crate::schedule::{Instruction, LocalId, Operand};

/// A real number in each lane of each element, written once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Register(usize);

type Operation = map::Instruction<Register>;

#[derive(Default)]
pub(super) struct Assembler {
    operations: Vec<Operation>,
    homes: Vec<Option<Operand>>,
    /// Whether a register is the same for every element of the row.
    uniform: Vec<bool>,
}

/// `f32`s in an element of the opcode's result.
fn width(opcode: Opcode) -> usize {
    if matches!(opcode, Opcode::Double(_) | Opcode::Ramp(_) | Opcode::Widen | Opcode::Join) { DOUBLE } else { LANES }
}

impl Assembler {
    fn register(&mut self, home: Option<Operand>, uniform: bool) -> Register {
        self.homes.push(home);
        self.uniform.push(uniform);
        Register(self.homes.len() - 1)
    }

    pub fn input(&mut self, home: Operand) -> Register {
        self.register(Some(home), home.step == 0)
    }

    /// The results; the same one twice, if there is only one.
    pub fn emit(&mut self, opcode: Opcode, inputs: &[Register]) -> [Register; 2] {
        let inputs = self.by_table(opcode, inputs).unwrap_or_else(|| inputs.to_vec());
        let uniform = !matches!(opcode, Opcode::Ramp(_)) && inputs.iter().all(|input| self.uniform[input.0]);
        let two = matches!(
            opcode,
            Opcode::ComplexMultiply | Opcode::Single(Arithmetic::Cis) | Opcode::Double(Arithmetic::Cis)
        );
        let outputs: Vec<_> = (0..=usize::from(two)).map(|_| self.register(None, uniform)).collect();
        let results = [outputs[0], outputs[outputs.len() - 1]];
        self.operations.push(Operation { opcode, inputs, outputs });
        results
    }

    /// The inputs of a product whose second factor is a splat of a table, with that table in its place.
    fn by_table(&self, opcode: Opcode, inputs: &[Register]) -> Option<Vec<Register>> {
        if !matches!(opcode, Opcode::Single(Arithmetic::Multiply) | Opcode::ComplexMultiply) {
            return None;
        }
        let table = |register: &Register| {
            let maker = self.operations.iter().rfind(|operation| operation.outputs.contains(register))?;
            (maker.opcode == Opcode::Single(Arithmetic::Splat)).then(|| maker.inputs[0])
        };
        let (first, second) = inputs.split_at(inputs.len() / 2);
        first.iter().copied().map(Some).chain(second.iter().map(table)).collect()
    }

    /// The instructions to run once and those for each element, which leave each of `results` in its operand, and the
    /// size that `scratch` must have.
    pub fn finish(
        mut self,
        results: &[(Register, Operand)],
        scratch: LocalId,
    ) -> (Vec<Instruction>, Vec<Instruction>, usize) {
        self.drop_unused(results);
        self.deliver(results);
        let mut last_use = vec![0; self.homes.len()];
        for (position, operation) in self.operations.iter().enumerate() {
            operation.inputs.iter().chain(&operation.outputs).for_each(|register| last_use[register.0] = position);
        }
        let (mut once, mut each, mut free, mut size) = (Vec::new(), Vec::new(), Vec::<Operand>::new(), 0);
        for (position, operation @ Operation { opcode, inputs, outputs }) in self.operations.iter().enumerate() {
            let release = |registers: &[Register], homes: &[Option<Operand>], free: &mut Vec<Operand>| {
                let done = registers.iter().filter(|register| last_use[register.0] == position);
                for home in done.filter_map(|register| homes[register.0]).filter(|home| home.temporary) {
                    free.extend((!free.contains(&home)).then_some(home));
                }
            };
            // An instruction reads all of an element before it writes any, so a result may replace an input.
            release(inputs, &self.homes, &mut free);
            let uniform = self.uniform[outputs[0].0];
            for output in outputs {
                let step = if uniform { 0 } else { width(*opcode) };
                let spare = free.iter().rposition(|home| home.step == step);
                self.homes[output.0].get_or_insert_with(|| match spare {
                    Some(index) => free.remove(index),
                    None => {
                        let home = Operand { local: scratch, offset: size, step, temporary: !uniform };
                        size += if uniform { width(*opcode) } else { step * TILE };
                        home
                    }
                });
            }
            release(outputs, &self.homes, &mut free);
            let instruction = operation.with_operands(|register| self.homes[register.0].expect("written before use"));
            if uniform { once.push(instruction) } else { each.push(instruction) }
        }
        (once, each, size)
    }

    fn drop_unused(&mut self, results: &[(Register, Operand)]) {
        let mut used = vec![false; self.homes.len()];
        results.iter().for_each(|(register, _)| used[register.0] = true);
        for operation in self.operations.iter().rev() {
            if operation.outputs.iter().any(|output| used[output.0]) {
                operation.inputs.iter().for_each(|input| used[input.0] = true);
            }
        }
        self.operations.retain(|operation| operation.outputs.iter().any(|output| used[output.0]));
    }

    /// Writes each result straight to its operand, unless that is also an input that is still needed.
    fn deliver(&mut self, results: &[(Register, Operand)]) {
        const COPY: Opcode = Opcode::Single(Arithmetic::Copy);
        let mut results = results.to_vec();
        results.retain(|(register, target)| self.homes[register.0] != Some(*target));
        let targets: Vec<_> = results.iter().map(|result| Some(result.1)).collect();
        for (register, _) in &mut results {
            if targets.contains(&self.homes[register.0]) {
                *register = self.emit(COPY, &[*register])[0];
            }
        }
        for (register, target) in results {
            let mut after =
                self.operations.iter().skip_while(|operation| !operation.outputs.contains(&register)).skip(1);
            let still_read =
                after.any(|operation| operation.inputs.iter().any(|input| self.homes[input.0] == Some(target)));
            let direct = self.homes[register.0].is_none() && !self.uniform[register.0] && !still_read;
            let result = if direct { register } else { self.emit(COPY, &[register])[0] };
            (self.homes[result.0], self.uniform[result.0]) = (Some(target), false);
        }
    }
}
