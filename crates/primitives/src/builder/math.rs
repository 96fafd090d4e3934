//! Arithmetic on real or complex wires. The ops have few complex functions; the rest are composed here.

use std::f64::consts::PI;

use super::{Builder, Operand};
use crate::Wire;
use crate::ir::Function;

/// Whole exponents up to this become multiplications.
const LARGEST_EXPANDED_POWER: f64 = 16.0;

impl Builder {
    fn binary(&mut self, function: Function, x: impl Operand, y: impl Operand) -> Wire {
        let operands = [x.wire(self), y.wire(self)];
        self.map(function, &operands)
    }

    pub fn add(&mut self, x: impl Operand, y: impl Operand) -> Wire {
        self.binary(Function::Add, x, y)
    }

    pub fn subtract(&mut self, x: impl Operand, y: impl Operand) -> Wire {
        self.binary(Function::Subtract, x, y)
    }

    pub fn multiply(&mut self, x: impl Operand, y: impl Operand) -> Wire {
        self.binary(Function::Multiply, x, y)
    }

    pub fn negate(&mut self, x: Wire) -> Wire {
        self.map(Function::Negate, &[x])
    }

    pub fn divide(&mut self, x: impl Operand, y: impl Operand) -> Wire {
        let (x, y) = (x.wire(self), y.wire(self));
        if !y.complex {
            return self.each_part(x, |builder, part| builder.map(Function::Divide, &[part, y]));
        }
        // Dividing twice by the magnitude cannot overflow where dividing by its square would.
        let (size, conjugate) = (self.abs(y), self.conj(y));
        let direction = self.divide(conjugate, size);
        let reciprocal = self.divide(direction, size);
        self.multiply(x, reciprocal)
    }

    /// `x + 1j * y`.
    pub fn complex(&mut self, x: impl Operand, y: impl Operand) -> Wire {
        let (x, y) = (x.wire(self), y.wire(self));
        if !x.complex && !y.complex {
            return self.map(Function::Complex, &[x, y]);
        }
        let turned = self.times_j(y);
        self.add(x, turned)
    }

    /// `x`, with an imaginary part of zero if it had none.
    pub fn to_complex(&mut self, x: Wire) -> Wire {
        match self.literal_value(x) {
            _ if x.complex => x,
            Some(_) => self.complex(x, 0.0),
            None => self.whole(Wire { complex: true, ..x }),
        }
    }

    pub fn real(&mut self, x: Wire) -> Wire {
        if x.complex { self.map(Function::Real, &[x]) } else { x }
    }

    pub fn imag(&mut self, x: Wire) -> Wire {
        if x.complex { self.map(Function::Imag, &[x]) } else { Wire { node: self.literal(0.0).node, ..x } }
    }

    /// Applies a real function to a real wire, or to both parts of a complex one.
    pub fn each_part(&mut self, x: Wire, mut function: impl FnMut(&mut Self, Wire) -> Wire) -> Wire {
        if !x.complex {
            return function(self, x);
        }
        let [re, im] = self.parts(x).map(|part| function(self, part));
        self.complex(re, im)
    }

    pub fn conj(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return x;
        }
        let [re, im] = self.parts(x);
        let im = self.negate(im);
        self.complex(re, im)
    }

    pub fn abs(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Abs, &[x]);
        }
        let parts = self.parts(x);
        self.map(Function::Hypot, &parts)
    }

    /// `abs(x)^2`.
    pub fn power(&mut self, x: Wire) -> Wire {
        if x.complex { self.map(Function::Power, &[x]) } else { self.multiply(x, x) }
    }

    pub fn arg(&mut self, x: Wire) -> Wire {
        let [re, im] = self.parts(x);
        self.map(Function::Atan2, &[im, re])
    }

    /// `then` where `condition` is not zero, and `otherwise` elsewhere.
    pub fn select(&mut self, condition: Wire, then: impl Operand, otherwise: impl Operand) -> Wire {
        let condition = if condition.complex { self.abs(condition) } else { condition };
        let operands = [condition, then.wire(self), otherwise.wire(self)];
        self.map(Function::Select, &operands)
    }

    /// `exp(1j * x)`.
    pub fn cis(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Cis, &[x]);
        }
        let turned = self.times_j(x);
        self.exp(turned)
    }

    pub fn exp(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Exp, &[x]);
        }
        let [re, im] = self.parts(x);
        let size = self.exp(re);
        self.polar(size, im)
    }

    pub fn log(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Log, &[x]);
        }
        let (size, angle) = (self.abs(x), self.arg(x));
        let log = self.log(size);
        self.complex(log, angle)
    }

    pub fn sqrt(&mut self, x: Wire) -> Wire {
        self.pow(x, 0.5)
    }

    pub fn pow(&mut self, x: Wire, exponent: impl Operand) -> Wire {
        let exponent = exponent.wire(self);
        let known = self.literal_value(exponent).filter(|_| !exponent.complex).map(|number| number.re);
        match known {
            Some(whole) if whole.fract() == 0.0 && whole.abs() <= LARGEST_EXPANDED_POWER => {
                let power = self.whole_power(x, whole as i32);
                self.broadcast(power, exponent).unwrap_or(power)
            }
            Some(0.5) if !x.complex && exponent.rank == 0 && exponent.is_constant() => self.map(Function::Sqrt, &[x]),
            _ if exponent.complex => {
                let x = self.to_complex(x);
                let log = self.log(x);
                let product = self.multiply(log, exponent);
                let power = self.exp(product);
                self.select(x, power, 0.0)
            }
            _ if x.complex => {
                let (size, angle) = (self.abs(x), self.arg(x));
                let (size, angle) = (self.pow(size, exponent), self.multiply(angle, exponent));
                self.polar(size, angle)
            }
            _ => self.map(Function::Pow, &[x, exponent]),
        }
    }

    fn whole_power(&mut self, x: Wire, exponent: i32) -> Wire {
        match exponent {
            ..0 => {
                let power = self.whole_power(x, -exponent);
                self.divide(1.0, power)
            }
            0 => Wire { node: if x.complex { self.complex(1.0, 0.0) } else { self.literal(1.0) }.node, ..x },
            1 => x,
            _ => {
                let root = self.whole_power(x, exponent / 2);
                let square = self.multiply(root, root);
                if exponent % 2 == 0 { square } else { self.multiply(square, x) }
            }
        }
    }

    pub fn sin(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Sin, &[x]);
        }
        let [forward, backward] = self.both_ways(x);
        let (difference, factor) = (self.subtract(forward, backward), self.complex(0.0, -0.5));
        self.multiply(difference, factor)
    }

    pub fn cos(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Cos, &[x]);
        }
        let [forward, backward] = self.both_ways(x);
        let sum = self.add(forward, backward);
        self.multiply(sum, 0.5)
    }

    pub fn tan(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Tan, &[x]);
        }
        let (sin, cos) = (self.sin(x), self.cos(x));
        self.divide(sin, cos)
    }

    pub fn asin(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.map(Function::Asin, &[x]);
        }
        // j log(sqrt(1 - x²) - jx)
        let square = self.multiply(x, x);
        let rest = self.subtract(1.0, square);
        let (root, turned) = (self.sqrt(rest), self.times_j(x));
        let difference = self.subtract(root, turned);
        let log = self.log(difference);
        self.times_j(log)
    }

    pub fn atan(&mut self, x: Wire) -> Wire {
        if !x.complex {
            return self.binary(Function::Atan2, x, 1.0);
        }
        // j/2 (log(1 - jx) - log(1 + jx))
        let turned = self.times_j(x);
        let [below, above] = [self.subtract(1.0, turned), self.add(1.0, turned)].map(|z| self.log(z));
        let (difference, factor) = (self.subtract(below, above), self.complex(0.0, 0.5));
        self.multiply(difference, factor)
    }

    /// `sin(pi * x) / (pi * x)`, and 1 at 0.
    pub fn sinc(&mut self, x: Wire) -> Wire {
        let angle = self.multiply(x, PI);
        let sin = self.sin(angle);
        let ratio = self.divide(sin, angle);
        self.select(x, ratio, 1.0)
    }

    fn parts(&mut self, x: Wire) -> [Wire; 2] {
        [self.real(x), self.imag(x)]
    }

    fn times_j(&mut self, x: Wire) -> Wire {
        let [re, im] = self.parts(x);
        let im = self.negate(im);
        self.complex(im, re)
    }

    fn polar(&mut self, size: Wire, angle: Wire) -> Wire {
        let direction = self.cis(angle);
        self.multiply(direction, size)
    }

    /// `cis(x)` and `cis(-x)`.
    fn both_ways(&mut self, x: Wire) -> [Wire; 2] {
        [x, self.negate(x)].map(|angle| self.cis(angle))
    }
}
