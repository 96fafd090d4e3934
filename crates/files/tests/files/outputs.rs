use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use gedae_files::{Finished, Output, ReadOptions, WriteOptions, file_identity, write_whole};

use crate::fixtures::*;

#[test]
fn nothing_changes_before_the_commit() {
    let folder = Folder::new();
    for name in ["a.npy", "a.csv", "a.mat", "a.sigmf-data"] {
        folder.file(name, "old");
        let before = folder.names();
        let output = output(folder.path(name), "", real(&[])).unwrap();
        let start = || output.create(Some(2)).inspect(|writer| writer.write(0, &[1.0, 2.0], &mut []).unwrap()).unwrap();
        drop(start());
        assert_error(start().finish(3), "only 2 of its 3 values");
        let finished = start().finish(2).unwrap();
        // With no name in the folder, not even a killed process can leave litter.
        assert!(folder.names() == before || !cfg!(target_os = "linux"));
        drop(finished);
        assert_eq!((folder.names(), fs::read(folder.path(name)).unwrap()), (before, b"old".into()));
    }
}

#[test]
fn outputs_are_committed_together_or_not_at_all() {
    let folder = Folder::new();
    fs::create_dir(folder.path("gone")).unwrap();
    let finish = |name| output(folder.path(name), "", real(&[])).unwrap().create(None).unwrap().finish(0).unwrap();
    let outputs = [finish("a.npy"), finish("gone/b.npy")];
    fs::remove_dir_all(folder.path("gone")).unwrap();
    if cfg!(target_os = "linux") {
        assert_error(Finished::commit_all(outputs), "b.npy");
        assert_eq!(folder.names(), [""; 0]);
    }
    assert_eq!(Finished::commit_all([finish("a.npy"), finish("b.npy")]).unwrap().len(), 2);
    assert!(folder.names().ends_with(&["a.npy".into(), "b.npy".into()]));
}

#[test]
fn threads_write_side_by_side_and_a_run_may_end_early() {
    let folder = Folder::new();
    let short = output(folder.path("a.mat"), "", real(&[])).unwrap().create(Some(100_000)).unwrap();
    short.write(0, &ramp(3), &mut []).unwrap();
    commit(short, 3);
    assert_eq!(read(&ReadOptions::path(folder.path("a.mat"))), (vec![3], ramp(3)));

    let writer = output(folder.path("a.npy"), "", real(&[10])).unwrap().create(Some(100_000)).unwrap();
    let values = ramp(4005);
    std::thread::scope(|scope| {
        for (piece, first) in values.chunks(999).zip((0..).step_by(999)) {
            let writer = &writer;
            scope.spawn(move || writer.write(first, piece, &mut []).unwrap());
        }
    });
    let written = commit(writer, 400);
    assert_eq!(read(&ReadOptions::path(folder.path("a.npy"))), (vec![400, 10], ramp(4000)));
    assert_eq!([written[0].bytes, folder.path("a.npy").metadata().unwrap().len()], [128 + 16_000; 2]);
}

#[test]
fn links_and_permissions_survive() {
    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    folder.file("usual", "");
    symlink("target.csv", folder.path("link.csv")).unwrap();
    let output = output(folder.path("link.csv"), "", real(&[])).unwrap();
    write(&output, &[1.0]);
    assert_eq!(mode("target.csv"), mode("usual"));
    fs::set_permissions(folder.path("target.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    write(&output, &[2.0]);
    assert!(folder.path("link.csv").is_symlink());
    assert_eq!((mode("target.csv"), fs::read(folder.path("target.csv")).unwrap()), (0o640, b"2.0\n".into()));
}

#[test]
fn the_same_file_is_known_under_any_name() {
    let folder = Folder::new();
    folder.file("a", "");
    folder.file("other", "");
    fs::hard_link(folder.path("a"), folder.path("hard")).unwrap();
    symlink("a", folder.path("soft")).unwrap();
    symlink("new", folder.path("dangling")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    let identity = |name: &str| file_identity(&folder.path(name));
    let same = |a, b| identity(a).is_some() && identity(a) == identity(b);
    assert!(same("a", "hard") && same("soft", "hard") && same("new", "dangling") && same("new", "here/./new"));
    assert!(!same("a", "other") && !same("new", "newer") && !same("/dev/null", "/dev/null"));
}

#[test]
fn devices_folders_and_order_are_minded() {
    let discard = Output::samples("/dev/null", &WriteOptions::default(), real(&[])).unwrap();
    assert_eq!(write(&discard, &ramp(5))[0].bytes, 20);
    assert_error(discard.create(None).unwrap().write(4, &[0.0], &mut []), "in order");
    let folder = Folder::new();
    let create = |name| output(folder.path(name), "npy", real(&[])).unwrap().create(None);
    assert_error(create("absent/a.npy"), "absent does not exist");
    assert_error(create(""), "it is a folder");
    assert_error(output("", "npy", real(&[])), "the path is empty");
    assert_error(output("-", "", real(&[])), "set `format`");
}

#[test]
fn text_is_written_whole_or_not_at_all() {
    let folder = Folder::new();
    let path = folder.path("report.json");
    write_whole(&path, |out| out.write_all(b"old")).unwrap();
    let fail = write_whole(&path, |out| out.write_all(&[0; 100_000]).and(Err(std::io::Error::other("gave up"))));
    assert_error(fail, "report.json: gave up");
    assert_eq!((folder.names().len(), fs::read(path).unwrap()), (1, b"old".into()));
}

#[test]
fn doubles_are_rounded_and_written_whole() {
    let folder = Folder::new();
    let doubles: Vec<_> = (0..100_003).map(|i| f64::from(i) / 3.0).collect();
    for name in ["a.npy", "a.rf64_be", "a.mat"] {
        let writer = output(folder.path(name), "", real(&[])).unwrap().create(None).unwrap();
        writer.write_doubles(&doubles).unwrap();
        commit(writer, doubles.len() as u64);
        assert!(
            read(&ReadOptions::path(folder.path(name))).1.into_iter().eq(doubles.iter().map(|x| *x as f32)),
            "{name}"
        );
    }
}
