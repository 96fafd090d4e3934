//! The graphs that ship with the project.

#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// Its file's name, without `.ron`.
    pub name: &'static str,
    pub text: &'static str,
}

/// By name.
pub const ALL: &[Example] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

impl Example {
    /// The first sentence of the comment that opens it.
    pub fn summary(&self) -> String {
        let comment: Vec<_> = self.text.lines().map_while(|line| line.strip_prefix("//")).map(str::trim).collect();
        comment.join(" ").split_inclusive(". ").next().unwrap_or_default().trim_end().into()
    }
}
