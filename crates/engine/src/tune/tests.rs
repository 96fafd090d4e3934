use gedae_document::Document;
use gedae_primitives::Registry;

use super::*;
use crate::elaborate::{Options, elaborate};

/// A chain through a subgraph, with these tables in the top file and in the subgraph's.
fn files(tables: &str, inner_tables: &str) -> (Document, Options) {
    let top = format!(
        r#"Graph(
            boxes: {{
                "in": noise(shape: [64], count: 256), "taper": window(), "part": graph(path: "part.ron"), "out": output(),
            }},
            wires: ["in -> taper -> part -> out"], {tables}
        )"#
    );
    let part = format!(
        r#"Graph(
            boxes: {{ "in": input(), "range": fft(), "level": power(), "out": output() }},
            wires: ["in -> range -> level -> out"], {inner_tables}
        )"#
    );
    let unsaved = vec![Document::parse_at("part.ron", part).unwrap()];
    (Document::parse(top).unwrap(), Options { unsaved, ..Options::default() })
}

/// Whichever tables win, the file that they are written to must give the plan that was timed.
#[test]
fn every_contender_reads_back_as_the_same_plan() {
    let cases = [
        (r#"map: { "taper": "0" }"#, ""),
        (r#"partitions: { "whole": ["part"] }"#, ""),
        ("", r#"strips: { "range": (rows: 4) }"#),
    ];
    for (tables, inner_tables) in cases {
        let (document, files) = files(tables, inner_tables);
        let read = |document: &Document| match elaborate(document, &Registry::standard(), &files).into_graph() {
            Ok(graph) => graph,
            Err(errors) => panic!("{errors}\n{}", document.text()),
        };
        let (graph, control) = (read(&document), Control::default());
        let options = PlanOptions { spes: Some(2), ..PlanOptions::default() };
        let mut bench = Bench { graph: graph.clone(), options, target: None, control: &control, runs: 1 };

        let mut contenders = vec![bench.contender(candidates::without_own_entries(&graph)).unwrap()];
        for kind in &candidates::KINDS[..2] {
            let changes: Vec<_> = contenders.iter().flat_map(|it| kind(&graph, &it.mapping, &it.tables)).collect();
            contenders.extend(changes.into_iter().filter_map(|tables| bench.contender(tables).ok()));
        }
        assert!(contenders.len() > 4);
        contenders.push(bench.contender(graph.tables.clone()).unwrap());
        for contender in contenders {
            let tables = contender.tables.clone();
            let tuning = Tuning { tables, before: 1.0, automatic: 1.0, after: 1.0, tried: 1, was_cut_short: false };
            let mut tuned = document.clone();
            tuned.edit(|draft| tuning.apply(&graph, draft)).unwrap();
            let read_back = bench.contender(read(&tuned).tables).unwrap();
            assert_eq!(read_back.signature(&graph), contender.signature(&graph), "{}", tuned.text());
        }
    }
}
