//! The reference page of the boxes, as Markdown.

use super::{Argument, BoxKind, Omitted, Port, Registry};

impl Port {
    /// What it asks of a wire, such as `optional real`. Empty if it takes any.
    pub fn demands(&self) -> String {
        let words =
            [(self.optional, "optional"), (self.real, "real"), (self.constant, "constant"), (self.stream, "stream")];
        words.iter().filter(|(applies, _)| *applies).map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
    }
}

impl BoxKind {
    /// Such as `pad(length, before: 0, axis: -1)`. An argument that may be left out and has no default ends in `?`.
    fn signature(&self) -> String {
        let argument = |Argument { name, omitted, .. }: &Argument| match omitted {
            Omitted::Refused => name.to_string(),
            Omitted::Allowed => format!("{name}?"),
            Omitted::Default(value) => format!("{name}: {value}"),
        };
        format!("{}({})", self.name, self.arguments.iter().map(argument).collect::<Vec<_>>().join(", "))
    }

    fn manual(&self) -> String {
        let ports = self.ports.iter().map(|port| match port.demands().as_str() {
            "" => format!("- Input `{}`: {}\n", port.name, port.help),
            demands => format!("- Input `{}` ({demands}): {}\n", port.name, port.help),
        });
        let arguments = self.arguments.iter().map(|it| format!("- `{}` ({}): {}\n", it.name, it.accepts, it.help));
        let items: String = ports.chain(arguments).collect();
        let gap = if items.is_empty() { "" } else { "\n" };
        format!("\n### {}\n\n`{}`\n\n{}\n{gap}{items}", self.name, self.signature(), self.help)
    }
}

impl Registry {
    /// A table of the families, and then a section for each box.
    pub fn manual(&self) -> String {
        let kinds: Vec<_> = self.iter().collect();
        let (mut contents, mut sections) = (String::from("| Family | Boxes |\n|---|---|\n"), String::new());
        for family in kinds.chunk_by(|first, second| first.family == second.family) {
            let links: Vec<_> = family.iter().map(|kind| format!("[{0}](#{0})", kind.name)).collect();
            contents += &format!("| {} | {} |\n", family[0].family, links.join(" "));
            sections += &format!("\n## {}\n", family[0].family);
            sections.extend(family.iter().map(|kind| kind.manual()));
        }
        contents + &sections
    }
}
