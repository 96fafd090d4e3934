//! Cuts an expression into tokens.

use std::ops::Range;

use crate::BoxError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Real(f64),
    Imaginary(f64),
    Name(&'a str),
    Symbol(&'a str),
    End,
}

/// Longer symbols come first.
const SYMBOLS: [&str; 17] = ["<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")", ",", ";", "="];

/// The first token of `text[from..]`, and its bytes.
pub(super) fn next(text: &str, from: usize) -> Result<(Token<'_>, Range<usize>), BoxError> {
    let rest = text[from..].trim_start();
    let start = text.len() - rest.len();
    let span = |length: usize| start..start + length;
    let Some(first) = rest.chars().next() else { return Ok((Token::End, span(0))) };
    if first.is_ascii_digit() || first == '.' {
        let word = &rest[..number_length(rest)];
        let token = match word.strip_suffix('j') {
            Some(digits) => digits.parse().map(Token::Imaginary),
            None => word.parse().map(Token::Real),
        };
        let refuse = |_| {
            BoxError::new(format!("`{word}` is not a number"))
                .at_span(span(word.len()))
                .fix("write numbers like 2, 0.5, 1e-3 or 2j, and products with `*`")
        };
        return Ok((token.map_err(refuse)?, span(word.len())));
    }
    if is_name_part(first) {
        let length = rest.find(|c| !is_name_part(c)).unwrap_or(rest.len());
        return Ok((Token::Name(&rest[..length]), span(length)));
    }
    if rest.starts_with("**") {
        return Err(BoxError::new("`**` is not an operator").at_span(span(2)).fix("write a power with `^`"));
    }
    match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        Some(symbol) => Ok((Token::Symbol(symbol), span(symbol.len()))),
        None => {
            Err(BoxError::new(format!("{first:?} has no meaning in an expression")).at_span(span(first.len_utf8())))
        }
    }
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Takes in any letters that follow, so that `2pi` is one bad number and not two good tokens.
fn number_length(text: &str) -> usize {
    let ends = |&(index, character): &(usize, char)| {
        let exponent_sign = matches!(character, '+' | '-') && text[..index].ends_with(['e', 'E']);
        !(is_name_part(character) || character == '.' || exponent_sign)
    };
    text.char_indices().find(ends).map_or(text.len(), |(index, _)| index)
}
