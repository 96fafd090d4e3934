//! Compiles neighbouring elementwise values into one program of real instructions.

use std::collections::{BTreeSet, HashMap};

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_kernels::map::{Arithmetic, DOUBLE, Opcode};
use gedae_primitives::ir::{Function, Op, Precision};

use super::registers::{Assembler, Register};
use super::{Compiler, Request, Row, in_order, slot_count};
use crate::plan::dataflow::Origin;
use crate::schedule::{Map, Operand, Order, Place, Resident, Span, Storage, Work};

/// The real part, and the imaginary one if there is one.
type Number = (Register, Option<Register>);

/// One elementwise step in the making.
struct Kernel<'a, 'b> {
    compiler: &'a mut Compiler<'b>,
    span: Span,
    /// The slots that its rows share, the lowest being 0.
    order: Order,
    assembler: Assembler,
    numbers: HashMap<(usize, Precision), Number>,
}

/// The order with its lowest slot at 0, if other rows can share it without much waste.
fn shareable(order: &[u32]) -> Option<Order> {
    let lowest = *order.iter().min()?;
    let slots = (*order.iter().max()? - lowest) as usize + 1;
    let distinct = || order.iter().collect::<BTreeSet<_>>().len() == order.len();
    let compact = !order.contains(&Place::ZERO) && slots <= order.len() + order.len() / 3;
    (compact && distinct()).then(|| order.iter().map(|slot| slot - lowest).collect())
}

fn operand(place: &Place, part: usize, fixed: bool) -> Operand {
    let (lowest, pitch) = (place.order.iter().min().map_or(0, |slot| *slot as usize), place.parts * LANES);
    Operand {
        local: place.local,
        offset: lowest * pitch + part * LANES,
        step: if fixed { 0 } else { pitch },
        temporary: false,
    }
}

impl Compiler<'_> {
    pub(super) fn elementwise(&mut self, root: usize, preferred: Option<&Order>) -> Row {
        let (members, leaves) = self.members(root);
        let span = self.spans[root];
        // Computed rows come first: they lie as they lie, and gets can follow suit.
        let mut leaves: Vec<usize> = leaves.into_iter().collect();
        leaves.sort_by_key(|leaf| !self.flow.values[*leaf].is_computed());
        let (mut order, mut rows) = (None::<Order>, Vec::new());
        for leaf in leaves {
            if self.flow.values[leaf].is_fixed() {
                let place = self.row(leaf, None).place;
                rows.push((leaf, Row { place: self.without_zeros(place, leaf), owned: false }));
                continue;
            }
            let mut row = self.window(leaf, span, order.as_ref().or(preferred));
            let own = shareable(&row.place.order);
            let fallback = || preferred.cloned().unwrap_or_else(|| in_order(row.place.order.len()));
            let order = order.get_or_insert_with(|| own.clone().unwrap_or_else(fallback));
            if own.as_ref() != Some(order) && row.place.order != *order {
                row = Row { place: self.copy(row.place, order.clone(), root), owned: true };
            }
            rows.push((leaf, row));
        }
        let order = order.or_else(|| preferred.cloned()).unwrap_or_else(|| in_order(self.elements(span)));
        let parts = self.flow.node(root).parts();
        let reusable = rows.iter().find(|(_, row)| row.owned && row.place.parts == parts);
        let place =
            reusable.map(|(_, row)| row.place.clone()).unwrap_or_else(|| self.fresh(root, order.clone(), parts));

        let count = slot_count(&order);
        let mut kernel =
            Kernel { compiler: self, span, order, assembler: Assembler::default(), numbers: HashMap::new() };
        for (leaf, Row { place, .. }) in &rows {
            let number = kernel.load(place, kernel.compiler.flow.values[*leaf].is_fixed());
            kernel.numbers.insert((*leaf, Precision::Single), number);
        }
        for &member in members.iter().rev() {
            let precision = kernel.compiler.flow.node(member).precision;
            let number = kernel.compute(member, precision);
            kernel.numbers.insert((member, precision), number);
        }
        let (real, imaginary) = kernel.number(root, Precision::Single);
        let results = [Some(real), imaginary].into_iter().flatten().enumerate();
        let results: Vec<_> = results.map(|(part, register)| (register, operand(&place, part, false))).collect();
        let assembler = kernel.assembler;
        let scratch = self.local(root, 0);
        let (once, each, size) = assembler.finish(&results, scratch);
        self.code.locals[scratch.0].size = size;

        let own = members.iter().filter(|member| !self.is_taken_power(**member));
        let flops = own.clone().map(|member| self.flops(*member, span)).sum();
        let boxes: Vec<_> = own.rev().map(|member| self.origin(*member)).collect();
        let results = results.into_iter().map(|(_, operand)| operand).collect();
        self.step(Work::Map(Map { once, each, count, results, gets: Vec::new(), put: None }), boxes, flops);
        Row { place, owned: true }
    }

    /// The values that the step of `root` computes, and the streams that it reads.
    fn members(&self, root: usize) -> (BTreeSet<usize>, BTreeSet<usize>) {
        let (mut members, mut leaves, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![root]);
        while let Some(value) = pending.pop() {
            let entry = &self.flow.values[value];
            let inside =
                value == root || entry.is_computed() && (self.flow.floats(value) || self.units[value] == Some(root));
            if inside && members.insert(value) {
                pending.extend(&entry.inputs);
            } else if !inside && !matches!(entry.origin, Origin::Table) {
                leaves.insert(value);
            }
        }
        (members, leaves)
    }
}

impl Kernel<'_, '_> {
    fn load(&mut self, place: &Place, fixed: bool) -> Number {
        let mut part = |part| self.assembler.input(operand(place, part, fixed));
        (part(0), (place.parts == 2).then(|| part(1)))
    }

    /// A value that is already worked out, or a table, in this precision.
    fn number(&mut self, value: usize, precision: Precision) -> Number {
        if let Some(number) = self.numbers.get(&(value, precision)) {
            return *number;
        }
        let node = self.compiler.flow.node(value);
        let number = match (&self.compiler.flow.values[value].origin, &node.op, precision) {
            (Origin::Table, ..) => self.table(value, precision),
            // Only the angle needs its precision, so a sine that is to be rounded takes the shorter series.
            (_, Op::Map(Function::Cis | Function::Sin | Function::Cos), Precision::Single) => {
                self.compute(value, precision)
            }
            _ => {
                let opcode = if precision == Precision::Single { Opcode::Narrow } else { Opcode::Widen };
                let held = if precision == Precision::Single { Precision::Double } else { Precision::Single };
                let (real, imaginary) = self.numbers[&(value, held)];
                (self.assembler.emit(opcode, &[real])[0], imaginary.map(|part| self.assembler.emit(opcode, &[part])[0]))
            }
        };
        self.numbers.insert((value, precision), number);
        number
    }

    /// A constant: kept in the local store if every row has the same values of it, and otherwise got for each row.
    fn table(&mut self, value: usize, precision: Precision) -> Number {
        let (entry, node) = (&self.compiler.flow.values[value], self.compiler.flow.node(value));
        let (id, fixed) = (entry.node, entry.is_fixed());
        if self.compiler.is_row_table(value) && (fixed || self.compiler.segment.is_none()) {
            let mut part = |imaginary| self.resident(value, Some((id, imaginary)), precision, fixed);
            return (part(false), node.complex.then(|| part(true)));
        }
        let (order, span) = if fixed { (in_order(1), Span::fixed(0..1)) } else { (self.order.clone(), self.span) };
        let mut get = |table: Storage, parts: usize| {
            let place = self.compiler.fresh(value, order.clone(), parts);
            let transfer = self.compiler.request(Request { value, table: Some(table), span }, place.clone());
            self.compiler.step(Work::Get(transfer), [node.origin], 0.0);
            self.load(&place, fixed)
        };
        if precision == Precision::Single {
            return get(Storage::Table, node.parts());
        }
        let words = [
            Some(get(Storage::Words { imaginary: false }, 2)),
            node.complex.then(|| get(Storage::Words { imaginary: true }, 2)),
        ];
        let mut join = |(low, high): Number| self.assembler.emit(Opcode::Join, &[low, high.unwrap_or(low)])[0];
        let [real, imaginary] = words.map(|words| words.map(&mut join));
        (real.expect("every constant has a real part"), imaginary)
    }

    fn resident(
        &mut self,
        value: usize,
        constant: Option<(gedae_primitives::ir::NodeId, bool)>,
        precision: Precision,
        fixed: bool,
    ) -> Register {
        let lanes = self.compiler.lanes;
        let vectors = fixed || lanes == Lanes::Along && constant.is_some();
        let (order, pace) = if fixed { (in_order(1), 0) } else { (self.order.clone(), lanes.points_per_element()) };
        let entry = if vectors { LANES } else { 1 } * if precision == Precision::Double { 2 } else { 1 };
        let local = self.compiler.local(value, slot_count(&order) * entry);
        self.compiler.code.locals[local.0].resident =
            Some(Resident { constant, precision, elements: order.len(), order, pace, vectors });
        let table =
            self.assembler.input(Operand { local, offset: 0, step: if fixed { 0 } else { entry }, temporary: false });
        if vectors { table } else { self.arithmetic(Arithmetic::Splat, precision, &[table]) }
    }

    fn arithmetic(&mut self, function: Arithmetic, precision: Precision, inputs: &[Register]) -> Register {
        self.assembler.emit(opcode(function, precision), inputs)[0]
    }

    /// A register of zeros, made from a resident table of one index.
    fn zero(&mut self, value: usize, precision: Precision) -> Register {
        self.resident(value, None, precision, true)
    }

    fn compute(&mut self, value: usize, precision: Precision) -> Number {
        let flow = self.compiler.flow;
        let (entry, node) = (&flow.values[value], flow.node(value));
        if let Op::Index(axis) = node.op {
            return (self.index(value, entry.axes[axis.0]), None);
        }
        let function = self.compiler.function(value).expect("members are elementwise");
        let operands = if function == Function::Identity { &entry.inputs[..1] } else { &entry.inputs[..] };
        let wanted = if function.takes_double() { Precision::Double } else { precision };
        let inputs: Vec<Number> = operands.iter().map(|input| self.number(*input, wanted)).collect();
        let (real, imaginary) = self.apply(value, function, precision, &inputs);
        (real, node.complex.then(|| imaginary.unwrap_or_else(|| self.zero(value, precision))))
    }

    fn index(&mut self, value: usize, axis: gedae_primitives::ir::Axis) -> Register {
        let to = self.compiler.local(value, DOUBLE);
        let further = self.compiler.flow.values[value].slice.map_or(0, |slice| slice.index);
        self.compiler.step(Work::Index { to, axis, span: self.span, further }, [self.compiler.origin(value)], 0.0);
        let first = self.assembler.input(Operand { local: to, offset: 0, step: 0, temporary: false });
        if axis != self.compiler.flow.line {
            return first;
        }
        if self.order.iter().copied().eq(0..self.order.len() as u32) {
            return self.assembler.emit(Opcode::Ramp(self.compiler.lanes.points_per_element() as u32), &[first])[0];
        }
        let further = self.resident(value, None, Precision::Double, false);
        self.arithmetic(Arithmetic::Add, Precision::Double, &[first, further])
    }

    /// A missing imaginary part stands for zero.
    fn apply(&mut self, value: usize, function: Function, precision: Precision, inputs: &[Number]) -> Number {
        use Arithmetic::{Add, Multiply, Negate, Power, Select, Subtract};
        let reals: Vec<Register> = inputs.iter().map(|input| input.0).collect();
        let mut emit = |function, inputs: &[Register]| self.assembler.emit(opcode(function, precision), inputs)[0];
        match (function, inputs) {
            (Function::Identity, _) => inputs[0],
            (Function::Real, _) => (reals[0], None),
            (Function::Imag, [(_, Some(imaginary))]) => (*imaginary, None),
            (Function::Imag, _) => (self.zero(value, precision), None),
            (Function::Complex, _) => (reals[0], Some(reals[1])),
            (Function::Negate, [(a, b)]) => (emit(Negate, &[*a]), b.map(|b| emit(Negate, &[b]))),
            (Function::Power, [(a, Some(b))]) => (emit(Power, &[*a, *b]), None),
            (Function::Power, _) => (emit(Multiply, &[reals[0], reals[0]]), None),
            (Function::Add, [(_, b), (_, d)]) => {
                (emit(Add, &reals), b.zip(*d).map(|(b, d)| emit(Add, &[b, d])).or(*b).or(*d))
            }
            (Function::Subtract, [(_, b), (_, None)]) => (emit(Subtract, &reals), *b),
            (Function::Subtract, [(_, None), (_, Some(d))]) => (emit(Subtract, &reals), Some(emit(Negate, &[*d]))),
            (Function::Subtract, [(_, Some(b)), (_, Some(d))]) => {
                (emit(Subtract, &reals), Some(emit(Subtract, &[*b, *d])))
            }
            (Function::Multiply, &[(a, Some(b)), (c, Some(d))]) if precision == Precision::Single => {
                let [real, imaginary] = self.assembler.emit(Opcode::ComplexMultiply, &[a, b, c, d]);
                (real, Some(imaginary))
            }
            (Function::Multiply, &[(a, Some(b)), (c, Some(d))]) => {
                let [ac, bd, ad, bc] = [[a, c], [b, d], [a, d], [b, c]].map(|pair| emit(Multiply, &pair));
                (emit(Subtract, &[ac, bd]), Some(emit(Add, &[ad, bc])))
            }
            (Function::Multiply, &[(a, b), (c, d)]) => {
                (emit(Multiply, &reals), b.map(|b| [b, c]).or(d.map(|d| [a, d])).map(|pair| emit(Multiply, &pair)))
            }
            (Function::Select, &[(test, _), (_, yes), (_, no)]) => {
                let real = emit(Select, &reals);
                let imaginary =
                    yes.or(no).map(|_| [yes, no].map(|part| part.unwrap_or_else(|| self.zero(value, precision))));
                (real, imaginary.map(|[yes, no]| self.arithmetic(Select, precision, &[test, yes, no])))
            }
            (Function::Cis | Function::Cos | Function::Sin, _) => {
                let [cos, sin] = self.assembler.emit(opcode(Arithmetic::Cis, precision), &reals);
                (if function == Function::Sin { sin } else { cos }, (function == Function::Cis).then_some(sin))
            }
            (Function::Uniform { key }, _) => {
                let drawn = self.assembler.emit(Opcode::Uniform(key), &reals)[0];
                (
                    if precision == Precision::Double {
                        self.assembler.emit(Opcode::Widen, &[drawn])[0]
                    } else {
                        drawn
                    },
                    None,
                )
            }
            _ => (emit(real_function(function), &reals), None),
        }
    }
}

fn opcode(function: Arithmetic, precision: Precision) -> Opcode {
    if precision == Precision::Single { Opcode::Single(function) } else { Opcode::Double(function) }
}

fn real_function(function: Function) -> Arithmetic {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match function {
                $(Function::$name => Arithmetic::$name,)*
                other => unreachable!("{other:?} is a constant, or takes complex values"),
            }
        };
    }
    same_name!(Divide Modulo Pow Min Max Atan2 Hypot Less LessOrEqual Equal Abs Sqrt Exp Log Log2 Log10 Decibels Tan Asin Acos Floor Round)
}
