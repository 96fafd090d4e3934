//! Values as they are typed into fields, which is the file's notation without most of its quotes.

use std::path::Path;

use gedae_document::{Document, Setting, Spanned, Value};

/// What a bare word stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Words {
    /// Everything is text, digits included.
    Text,
    /// An expression, with or without its `=`.
    Expression,
    /// As [`Words::Expression`], in a list whose brackets may be left off.
    ExpressionList,
    /// Text, unless it is a number, a bool or a list.
    Anything,
}

pub fn read(typed: &str, words: Words) -> Value {
    let typed = typed.trim();
    let literal = typed.parse::<Value>().ok();
    let listed = typed.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    match (words, literal, listed) {
        (_, Some(value @ (Value::Text(_) | Value::List(_))), _) => value,
        (Words::Text, ..) => typed.into(),
        (Words::ExpressionList, _, None) if !typed.starts_with('=') => read_items(typed),
        (_, Some(value), _) => value,
        (_, None, Some(inside)) => read_items(inside),
        (Words::Expression, ..) if !typed.starts_with('=') => format!("={typed}").into(),
        _ => typed.into(),
    }
}

fn read_items(items: &str) -> Value {
    let (mut depth, mut deepest) = (0usize, 0);
    let is_separator = |c: char| {
        depth = (depth + usize::from("([".contains(c))).saturating_sub(usize::from(")]".contains(c)));
        deepest = deepest.max(depth);
        c == ',' && depth == 0
    };
    let parts: Vec<&str> = items.split(is_separator).filter(|item| !item.trim().is_empty()).collect();
    if deepest > gedae_document::MAX_NESTING {
        return items.into();
    }
    Value::List(parts.into_iter().map(|item| read(item, Words::Expression)).collect())
}

/// A value of a document, for a field. A number stays as it was written: `35.75e9`.
pub fn show(value: &Spanned<Value>, document: &Document, words: Words) -> String {
    match value.value {
        Value::Number(_) if words != Words::Text => document.text()[value.span.range()].into(),
        _ => simplest(value, words),
    }
}

/// The simplest text that [`read`]s back as `value`.
fn simplest(value: &Value, words: Words) -> String {
    Some(plain(value))
        .filter(|text| !text.is_empty() && read(text, words) == *value)
        .unwrap_or_else(|| value.to_string())
}

fn plain(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::List(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    }
}

/// An argument on one short line, for the canvas.
pub fn brief(setting: &Setting) -> String {
    let text = plain(&setting.value);
    // The end of a path says the most about it.
    let text = if *setting.name == "path" { text.rsplit(['/', '\\']).next().unwrap_or(&text) } else { &text };
    let line: String = text.split_whitespace().take(20).collect::<Vec<_>>().join(" ").chars().take(40).collect();
    if *setting.name == "value" { line } else { format!("{}: {line}", *setting.name) }
}

/// A path as the window names it.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// In upper or lower case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_text_becomes_the_value_that_was_meant() {
        let cases = [
            ("12", Words::Text, r#""12""#),
            (r#"["a.mat", "b.mat"]"#, Words::Text, r#"["a.mat", "b.mat"]"#),
            ("n / 2", Words::Expression, r#""=n / 2""#),
            ("-1e3", Words::Expression, "-1000"),
            ("max(a, b), 4", Words::ExpressionList, r#"["=max(a, b)", 4]"#),
            ("[=n, 1]", Words::ExpressionList, r#"["=n", 1]"#),
            ("=shape", Words::ExpressionList, r#""=shape""#),
            ("in.npy", Words::Anything, r#""in.npy""#),
            (r#""7""#, Words::Anything, r#""7""#),
        ];
        for (typed, words, written) in cases {
            let value = read(typed, words);
            assert_eq!(value.to_string(), written);
            assert_eq!(read(&simplest(&value, words), words), value);
        }
    }
}
