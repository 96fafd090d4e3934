//! A file's params: overridden, ordered by what each uses, and evaluated.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use gedae_document::{self as document, Diagnostic, Document, Span, list_names};
use gedae_primitives::{BoxError, Params, Value, is_reserved};

use super::Override;
use super::order::components;
use crate::Diagnostics;

pub(super) struct Evaluated {
    pub known: Arc<Params>,
    /// Those whose errors have been reported.
    pub failed: HashSet<String>,
}

impl Evaluated {
    /// Whether `value` uses a param that has failed.
    pub fn spoils(&self, value: &Value) -> bool {
        !self.failed.is_empty() && value.free_names().iter().any(|name| self.failed.contains(name))
    }
}

/// Values in place of the defaults. `None` is one whose error has been reported.
pub(super) type Replacements = HashMap<String, Option<Value>>;

/// A value as written in `document`, whose input paths start at that file's folder.
pub(super) fn written(value: &document::Value, document: &Document) -> Value {
    Value::written(value, document.path().and_then(Path::parent))
}

/// An error in the value at `span`, narrowed to the element and the part of the expression that it is about.
pub(super) fn error_in_value(document: &Document, span: Span, error: BoxError) -> Diagnostic {
    let span = error.element.and_then(|element| document.item_spans(span).get(element).copied()).unwrap_or(span);
    let is_string = !document.text()[span.range()].starts_with('[');
    let span = error.span.filter(|_| is_string).map_or(span, |part| document.source().span_in_string(span, part));
    Diagnostic { help: error.fix, ..document.error(span, error.message) }
}

/// Reports that `document` has no param `name`, with `error` as the place and message.
pub(super) fn report_unknown(document: &Document, name: &str, error: Diagnostic, diagnostics: &mut Diagnostics) {
    let names = || document.params().iter().map(|param| param.name.as_str());
    let help = match document.params() {
        [] => "it has no params".into(),
        _ => format!("its params are {}", list_names(names())),
    };
    diagnostics.push_misspelt(error.with_help(help), name, names());
}

pub(super) fn read_overrides(
    document: &Document,
    overrides: &[(String, Override)],
    diagnostics: &mut Diagnostics,
) -> Replacements {
    let mut replacements = Replacements::new();
    for (name, given) in overrides {
        let Some(param) = document.params().iter().find(|param| *param.name == *name) else {
            let error = Diagnostic::error(format!("cannot set `{name}`: the graph has no such param"));
            report_unknown(document, name, error.in_file(document.source()), diagnostics);
            continue;
        };
        let value = match given {
            Override::Value(value) => Ok(value.clone()),
            Override::Typed(text) => read_as(&param.value, text).map(Value::from).map_err(|sort| {
                let message = format!("cannot set `{name}` to {text:?}: like its default, it must be {sort}");
                let help = format!("an expression follows a second `=`: --set '{name}==2 * pi'");
                diagnostics.push(document.error(param.value.span, message).with_help(help));
            }),
        };
        replacements.insert(name.clone(), value.ok());
    }
    replacements
}

/// `text` as a value of the same sort as `default`, or else the name of that sort.
fn read_as(default: &document::Value, text: &str) -> Result<document::Value, &'static str> {
    use document::Value::{Bool, List, Number, Text};
    match default {
        _ if text.starts_with('=') => Ok(text.into()),
        Number(_) => text.trim().parse().map(Number).map_err(|_| "a number"),
        Bool(_) => text.trim().to_lowercase().parse().map(Bool).map_err(|_| "true or false"),
        // An expression may give any sort.
        Text(_) if default.expression().is_some() => Ok(text.parse().unwrap_or_else(|_| text.into())),
        Text(_) => Ok(text.into()),
        List(items) => {
            let bracketed = if text.trim_start().starts_with('[') { text.into() } else { format!("[{text}]") };
            let holds_text = matches!(items.first(), Some(first @ Text(_)) if first.expression().is_none());
            match bracketed.parse() {
                _ if holds_text && !text.starts_with('[') => Ok([text].into()),
                parsed => parsed.map_err(|_| "a list, such as [1, 2] or [\"a\", \"b\"]"),
            }
        }
    }
}

pub(super) fn evaluate(document: &Document, replacements: &Replacements, diagnostics: &mut Diagnostics) -> Evaluated {
    let settings = document.params();
    let index: HashMap<_, _> = settings.iter().enumerate().rev().map(|(at, param)| (param.name.as_str(), at)).collect();
    let value = |param: &document::Setting| {
        replacements.get(param.name.as_str()).cloned().unwrap_or_else(|| Some(written(&param.value, document)))
    };
    let values: Vec<_> = settings.iter().map(value).collect();
    let uses = |value: &Option<Value>| {
        value.iter().flat_map(Value::free_names).filter_map(|name| index.get(name.as_str()).copied()).collect()
    };
    let uses: Vec<Vec<usize>> = values.iter().map(uses).collect();

    let mut known = Params::new();
    for component in components(&uses) {
        let at = component[0];
        let param = &settings[at];
        let name = param.name.as_str();
        if is_reserved(name) {
            let error = document.error(param.name.span, format!("a param cannot be called `{name}`: that is built in"));
            diagnostics.push(error.with_help("rename the param"));
        } else if component.len() > 1 || uses[at].contains(&at) {
            let message = match component.len() {
                1 => format!("the param `{name}` is defined by itself"),
                _ => {
                    let names = list_names(component.iter().map(|&at| settings[at].name.as_str()));
                    format!("the params {names} are defined by each other")
                }
            };
            diagnostics.push(document.error(param.value.span, message).with_help("give one of them a plain value"));
        } else if let Some(value) = &values[at]
            && index[name] == at
            && uses[at].iter().all(|&used| known.contains_key(settings[used].name.as_str()))
        {
            match value.evaluate(&known) {
                Ok(value) => drop(known.insert(name.into(), value)),
                Err(error) => {
                    let unknown = value.free_names().into_iter().find(|name| !known.contains_key(name));
                    let error = match replacements.contains_key(name) {
                        false => error_in_value(document, param.value.span, error),
                        true => {
                            let message = format!("cannot set `{name}` to {value}: {}", error.message);
                            Diagnostic { help: error.fix, ..document.error(param.name.span, message) }
                        }
                    };
                    // The expression knew only the params that come before it in this order.
                    diagnostics.push_misspelt(error, &unknown.unwrap_or_default(), index.keys().copied());
                }
            }
        }
    }
    let failed = index.keys().filter(|&&name| !known.contains_key(name) && !is_reserved(name));
    Evaluated { failed: failed.map(|&name| name.into()).collect(), known: Arc::new(known) }
}
