//! A panic in a user's box ends the run with a message and status 1, and leaves the output as it was.
//!
//! It needs a `gedae-run` with such a box in it, so this program plays that part too.

use std::fs;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use gedae::Registry;
use gedae::primitives::ir::{Op, RowKernel};
use gedae::primitives::{BoxKind, Family};

const AS_GEDAE_RUN: &str = "AS_GEDAE_RUN";

#[derive(Debug)]
struct Faulty;

impl RowKernel for Faulty {
    fn run(&self, inputs: &[&[f32]], output: &mut [f32], _: &mut [f32]) {
        assert!(inputs[0][0] != 5000.0, "a deliberate fault");
        output.copy_from_slice(inputs[0]);
    }
}

fn registry() -> Registry {
    let mut registry = Registry::standard();
    let kind = |name| BoxKind::new(name, Family::Radio, "Panics.").input("x", "Rows.").along_axis();
    registry.register(kind("faulty_kernel").lower(|builder, call| {
        let (x, axis) = call.axis()?;
        Ok(builder.op(Op::Rows { axis, kernel: Arc::new(Faulty) }, &[x], x))
    }));
    registry.register(kind("faulty_lowering").lower(|_, _| panic!("a deliberate fault")));
    registry
}

fn main() -> ExitCode {
    if std::env::var_os(AS_GEDAE_RUN).is_some() {
        return gedae::main(registry());
    }
    for (kind, status) in [("faulty_kernel", 1), ("faulty_lowering", 2)] {
        // The source is endless, so the run ends only if the panic stops every SPE.
        let graph = format!(
            r#"Graph(
                boxes: {{ "in": signal(value: "=tick", shape: [64]), "mine": {kind}(), "out": write(path: "out.npy") }},
                wires: ["in -> mine -> out"],
            )"#
        );
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("graph.ron"), graph).unwrap();
        fs::write(folder.path().join("out.npy"), "precious").unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output =
            command.args(["graph.ron", "--spes", "4"]).env(AS_GEDAE_RUN, "").current_dir(&folder).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{message}");
        assert!(message.contains("in box \"mine\"") && message.contains("a deliberate fault"), "{message}");
        assert_eq!(fs::read_to_string(folder.path().join("out.npy")).unwrap(), "precious");
    }
    ExitCode::SUCCESS
}
