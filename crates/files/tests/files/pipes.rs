use std::io::{PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use gedae_files::{FileError, Input, ReadOptions, StreamType};

use crate::fixtures::*;

/// One end of a pipe under a name of its own, as a FIFO has.
struct Named {
    path: PathBuf,
    _held: (Folder, OwnedFd),
}

fn name(end: impl Into<OwnedFd>) -> Named {
    let (folder, end) = (Folder::new(), end.into());
    std::os::unix::fs::symlink(format!("/proc/self/fd/{}", end.as_raw_fd()), folder.path("pipe")).unwrap();
    Named { path: folder.path("pipe"), _held: (folder, end) }
}

fn pipe(format: &str) -> (ReadOptions, PipeWriter, Named) {
    let (reader, writer) = std::io::pipe().unwrap();
    let named = name(reader);
    (ReadOptions { format: Some(format.into()), ..ReadOptions::path(&named.path) }, writer, named)
}

fn read_sent(format: &str, bytes: &[u8], adjust: impl Fn(&mut ReadOptions)) -> Result<Vec<f64>, FileError> {
    let (mut options, mut writer, _named) = pipe(format);
    adjust(&mut options);
    writer.write_all(bytes).unwrap();
    drop(writer);
    // A graph is checked before it is run, so the header is asked for twice.
    Input::open(&options)?;
    Input::open(&options)?.read_all_f64().map(|values| values.to_vec())
}

#[test]
fn samples_are_handed_on_as_they_come() {
    let (options, mut writer, _named) = pipe("cs8");
    let input = Input::open(&options).unwrap();
    assert_eq!(input.tokens(), None);
    let (mut pipe, mut out) = (input.pipe().unwrap(), [0.0; 64]);
    writer.write_all(&[64, 32, 16]).unwrap();
    assert_eq!((pipe.read(&mut out), &out[..2]), (Ok(2), &[0.5, 0.25][..]));
    writer.write_all(&[192, 1]).unwrap();
    assert_eq!((pipe.read(&mut out), &out[..2]), (Ok(2), &[0.125, -0.5][..]));
    drop(writer);
    assert_error(pipe.read(&mut out), "ends in part of a sample: 1 of 2 bytes, after 2 whole ones");
}

#[test]
fn formats_with_headers_read_from_a_pipe() {
    let lines =
        |options: &mut ReadOptions| (options.shape, options.offset, options.line_header) = (Some(vec![1]), 2, 1);
    assert_eq!(read_sent("ri8", &[9, 9, 9, 64, 9, 32], lines), Ok(vec![0.5, 0.25]));
    assert_eq!(read_sent("cu8", &[], |_| {}), Ok(vec![]));
    assert_eq!(read_sent("npy", &npy("|u1", false, &[2, 2], &[1, 2, 3, 4]), |_| {}), Ok(vec![1.0, 2.0, 3.0, 4.0]));
    assert_eq!(read_sent("wav", &wav(1, 1, 1, 2, &[0, 192]), |_| {}), Ok(vec![-1.0, 0.5]));
    assert_eq!(read_sent("wav", &wav(1, 1, 1, u32::MAX, &[0, 192]), |_| {}), Ok(vec![-1.0, 0.5]));
    assert_eq!(read_sent("csv", b"level\n1\n2", |_| {}), Ok(vec![1.0, 2.0]));
    assert_error(read_sent("npy", &npy("|u1", false, &[4], &[1, 2]), |_| {}), "only 2 bytes follow");
    assert_error(read_sent("npy", &npy("|u1", true, &[2, 2], &[0; 4]), |_| {}), "Fortran order");
    assert_error(read_sent("cu8", &[], |options| options.rank = Some(1)), "first axis must be time");
    assert_error(read_sent("mat", &[], |_| {}), "cannot be read from a pipe");
}

#[test]
fn an_output_pipe_gets_each_write_at_once_until_it_closes() {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let named = name(writer);
    assert_error(output(&named.path, "npy", real(&[])).unwrap().create(None), "length, which is not known");
    let stream = StreamType { rate: Some(8000.0), ..real(&[]) };
    let writer = output(&named.path, "wav16", stream).unwrap().create(None).unwrap();
    assert!(!writer.is_positional());
    let mut scratch = vec![0; writer.scratch_bytes()];
    writer.write(0, &[0.5], &mut scratch).unwrap();
    let mut sent = [0; 46];
    reader.read_exact(&mut sent).unwrap();
    assert_eq!(&sent[36..], b"data\xff\xff\xff\xff\0\x40");
    drop(reader);
    assert_error(writer.write(1, &[0.5], &mut scratch), "the pipe was closed");
}

#[test]
fn a_full_disk_is_named() {
    let writer = output("/dev/full", "rf32", real(&[])).unwrap().create(None).unwrap();
    assert_error(writer.write(0, &[1.0], &mut []), "the disk is full");
    let folder = Folder::new();
    let vast = output(folder.path("a.npy"), "", real(&[1 << 30])).unwrap();
    assert_error(vast.create(Some(1 << 28)), "bytes, but the disk is full");
}
