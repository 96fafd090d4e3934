//! What differs between operating systems.

pub(crate) use family::*;
pub(crate) use kernel::*;

#[cfg(unix)]
mod family {
    use std::os::unix::fs::{FileExt, MetadataExt};
    use std::{fs::File, fs::Metadata, io, os::fd::AsFd};

    /// The device and the inode.
    pub fn node(metadata: &Metadata) -> Option<[u64; 2]> {
        Some([metadata.dev(), metadata.ino()])
    }

    pub fn read_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(out, offset)
    }

    pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        file.write_all_at(bytes, offset)
    }

    /// Standard input or output, without the standard library's buffer.
    pub fn unbuffered(stream: impl AsFd) -> io::Result<File> {
        Ok(stream.as_fd().try_clone_to_owned()?.into())
    }
}

#[cfg(windows)]
mod family {
    use std::os::windows::{fs::FileExt, io::AsHandle};
    use std::{fs::File, fs::Metadata, io};

    /// The standard library gives no file index here, so files are told apart by their resolved paths.
    pub fn node(_: &Metadata) -> Option<[u64; 2]> {
        None
    }

    pub fn read_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
        repeat(out.len(), io::ErrorKind::UnexpectedEof, |done| file.seek_read(&mut out[done..], offset + done as u64))
    }

    pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        repeat(bytes.len(), io::ErrorKind::WriteZero, |done| file.seek_write(&bytes[done..], offset + done as u64))
    }

    fn repeat(bytes: usize, stuck: io::ErrorKind, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
        let mut done = 0;
        while done < bytes {
            done += Some(step(done)?).filter(|&moved| moved > 0).ok_or(stuck)?;
        }
        Ok(())
    }

    /// Standard input or output, without the standard library's buffer.
    pub fn unbuffered(stream: impl AsHandle) -> io::Result<File> {
        Ok(stream.as_handle().try_clone_to_owned()?.into())
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use rustix::fs::{AtFlags, CWD, FallocateFlags, Mode, OFlags};
    use rustix::io::Errno;
    use std::{fs::File, io, os::fd::AsRawFd, path::Path, path::PathBuf};

    /// A file in `folder` that vanishes with the process, however that ends, unless it is given a name.
    pub fn create_nameless(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        descriptor_path(&file).exists().then_some(file)
    }

    pub fn give_name(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Claims disk space, so that a full disk shows before the run and no write has to allocate blocks.
    pub fn reserve(file: &File, bytes: u64) -> io::Result<()> {
        const TMPFS_MAGIC: u32 = 0x0102_1994;
        // A claim that is bound to fail would first fill the disk for every other program.
        if rustix::fs::fstatvfs(file)
            .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bfree.saturating_mul(disk.f_frsize) < bytes)
        {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // In memory, a claim takes every page. That is most of the work of writing, and would overlap with nothing.
        if rustix::fs::fstatfs(file).is_ok_and(|disk| disk.f_type == TMPFS_MAGIC as rustix::fs::FsWord) {
            return Ok(());
        }
        match rustix::fs::fallocate(file, FallocateFlags::empty(), 0, bytes) {
            Err(error @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Lets a pipe's writer run further ahead, which saves context switches. Anything else stays as it is.
    pub fn widen_pipe(file: &File) {
        rustix::pipe::fcntl_setpipe_size(file, 1 << 20).ok();
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use std::{fs::File, io, path::Path};

    pub fn create_nameless(_: &Path) -> Option<File> {
        None
    }

    pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn reserve(_: &File, _: u64) -> io::Result<()> {
        Ok(())
    }

    pub fn widen_pipe(_: &File) {}
}
