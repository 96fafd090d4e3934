//! Precedence climbing, with a bound on its depth.

use std::collections::HashMap;
use std::ops::Range;

use super::builtin::{self, BUILTINS, NEGATE, POWER_PRECEDENCE};
use super::lexer::{self, Token};
use super::{Expression, Term, is_reserved};
use crate::BoxError;

const MAX_DEPTH: usize = 128;
const MAX_BYTES: usize = 1 << 16;

pub(super) fn parse(text: &str) -> Result<Expression, BoxError> {
    if text.len() > MAX_BYTES {
        return Err(BoxError::new(format!("an expression has at most {MAX_BYTES} bytes")).fix("use several formulas"));
    }
    let (token, span) = lexer::next(text, usize::from(text.starts_with('=')))?;
    let mut parser = Parser { text, token, span, terms: Vec::new(), names: HashMap::new(), depth: 0 };
    while parser.token == Token::Name("let") {
        parser.binding()?;
    }
    let result = parser.expression(0)?;
    if parser.token != Token::End {
        return Err(parser.expected("an operator"));
    }
    Ok(Expression { terms: parser.terms, result })
}

struct Parser<'a> {
    text: &'a str,
    token: Token<'a>,
    span: Range<usize>,
    terms: Vec<(Term, Range<usize>)>,
    /// The term that each name so far stands for.
    names: HashMap<&'a str, usize>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Moves on, and gives the bytes of the token just passed.
    fn advance(&mut self) -> Result<Range<usize>, BoxError> {
        let (token, span) = lexer::next(self.text, self.span.end)?;
        self.token = token;
        Ok(std::mem::replace(&mut self.span, span))
    }

    fn accept(&mut self, symbol: &str) -> Result<bool, BoxError> {
        if self.token == Token::Symbol(symbol) { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn require(&mut self, symbol: &str) -> Result<(), BoxError> {
        if self.accept(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, what: &str) -> BoxError {
        let error = match self.token {
            Token::End => BoxError::new(format!("expected {what}, but the expression ends here")),
            Token::Symbol("=") => BoxError::new(format!("expected {what}, but found `=`"))
                .fix("compare with `==`, or name a value with `let name = …;`"),
            _ => BoxError::new(format!("expected {what}, but found `{}`", &self.text[self.span.clone()])),
        };
        error.at_span(self.span.clone())
    }

    fn push(&mut self, term: Term, span: Range<usize>) -> usize {
        self.terms.push((term, span));
        self.terms.len() - 1
    }

    fn binding(&mut self) -> Result<(), BoxError> {
        self.advance()?;
        let Token::Name(name) = self.token else { return Err(self.expected("a name")) };
        let span = self.advance()?;
        if is_reserved(name) {
            return Err(BoxError::new(format!("`{name}` is built in")).at_span(span).fix("choose another name"));
        }
        self.require("=")?;
        let value = self.expression(0)?;
        self.names.insert(name, value);
        self.require(";")
    }

    /// Parses operators whose precedence is `least` or more.
    fn expression(&mut self, least: u8) -> Result<usize, BoxError> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(BoxError::new(format!("an expression nests at most {MAX_DEPTH} deep"))
                .at_span(self.span.clone())
                .fix("name its parts with `let`"));
        }
        let mut left = self.operand()?;
        let mut compared = false;
        while let Token::Symbol(symbol) = self.token
            && let Some((precedence, operator)) = builtin::operator(symbol)
            && precedence >= least
        {
            let span = self.advance()?;
            if precedence == 0 && std::mem::replace(&mut compared, true) {
                return Err(BoxError::new("comparisons do not chain").at_span(span).fix("write `(a < b) * (b < c)`"));
            }
            let right = self.expression(POWER_PRECEDENCE.min(precedence + 1))?;
            left = self.push(Term::Apply(operator, vec![left, right]), span);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<usize, BoxError> {
        let token = self.token;
        if !matches!(token, Token::Real(_) | Token::Imaginary(_) | Token::Name(_) | Token::Symbol("(" | "+" | "-")) {
            return Err(self.expected("a value"));
        }
        let span = self.advance()?;
        match token {
            Token::Real(number) => Ok(self.push(Term::Real(number), span)),
            Token::Imaginary(number) => Ok(self.push(Term::Imaginary(number), span)),
            Token::Name(name) if self.accept("(")? => self.call(name, span),
            Token::Name(name) => self.name(name, span),
            Token::Symbol("+") => self.expression(POWER_PRECEDENCE),
            Token::Symbol("-") => {
                let operand = self.expression(POWER_PRECEDENCE)?;
                Ok(self.push(Term::Apply(&NEGATE, vec![operand]), span))
            }
            _ => {
                let inner = self.expression(0)?;
                self.require(")").map(|()| inner)
            }
        }
    }

    fn name(&mut self, name: &'a str, span: Range<usize>) -> Result<usize, BoxError> {
        if let Some(function) = builtin::function(name) {
            let error = BoxError::new(format!("`{name}` is a function")).at_span(span);
            return Err(error.fix(format!("write `{}`", function.signature())));
        }
        if name == "let" {
            return Err(BoxError::new("`let` comes only at the start, or after `;`").at_span(span));
        }
        if let Some(&term) = self.names.get(name) {
            return Ok(term);
        }
        let term =
            self.push(if name == "pi" { Term::Real(std::f64::consts::PI) } else { Term::Name(name.into()) }, span);
        self.names.insert(name, term);
        Ok(term)
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Result<usize, BoxError> {
        let Some(function) = builtin::function(name) else {
            let error = BoxError::new(format!("there is no function `{name}`")).at_span(span);
            return Err(error.suggest(name, BUILTINS.iter().map(|function| function.name)));
        };
        let mut operands = vec![self.expression(0)?];
        while self.accept(",")? {
            operands.push(self.expression(0)?);
        }
        self.require(")")?;
        let (wanted, given) = (function.operands.len(), operands.len());
        if given != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(BoxError::new(format!("`{name}` takes {wanted} value{plural}, not {given}"))
                .at_span(span)
                .fix(format!("write `{}`", function.signature())));
        }
        Ok(self.push(Term::Apply(function, operands), span))
    }
}
