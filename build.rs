//! Builds the graphs in `graphs/` into the library, so that an installed program has them.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=graphs");
    let mut names = Vec::new();
    for entry in fs::read_dir("graphs")? {
        let file = entry?.file_name();
        names.extend(file.to_str().and_then(|file| file.strip_suffix(".ron")).map(String::from));
    }
    names.sort();
    let example = |name: &String| {
        let path = format!("/graphs/{name}.ron");
        format!("Example {{ name: {name:?}, text: include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})) }},\n")
    };
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(folder.join("examples.rs"), format!("&[\n{}]\n", names.iter().map(example).collect::<String>()))
}
