//! The raw bytes of a file, a pipe or standard input.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::Progress;

/// Reading a silent pipe fails now and then with `Interrupted`, so that its reader can give up.
pub struct ShardInput {
    file: File,
    is_stream: bool,
    progress: Progress,
}

impl ShardInput {
    /// Opens standard input if there is no `path`.
    pub fn open(path: Option<&Path>, is_stream: bool, progress: Progress) -> io::Result<Self> {
        let file = match path {
            Some(path) => system::without_waiting(OpenOptions::new().read(true)).open(path)?,
            None => system::standard_input()?,
        };
        Ok(Self { file, is_stream, progress })
    }

    pub fn file(&self) -> &File {
        &self.file
    }
}

impl Read for ShardInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_stream && !system::wait_briefly(&self.file)? {
            return Err(ErrorKind::Interrupted.into());
        }
        match self.file.read(buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(ErrorKind::Interrupted.into())
            }
            outcome => outcome.inspect(|&count| self.progress.advance(count as u64)),
        }
    }
}

#[cfg(unix)]
mod system {
    use std::os::fd::{AsFd, AsRawFd};
    use std::os::unix::fs::OpenOptionsExt;

    use super::*;

    /// Opening a named pipe would wait for its writer. Only Linux lets `poll` do that instead.
    pub fn without_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
        options.custom_flags(if cfg!(target_os = "linux") { libc::O_NONBLOCK } else { 0 })
    }

    pub fn standard_input() -> io::Result<File> {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    }

    /// Whether a read would now return at once.
    pub fn wait_briefly(file: &File) -> io::Result<bool> {
        const MILLISECONDS: i32 = 30;
        let mut watched = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`, which outlives the call.
        match unsafe { libc::poll(&mut watched, 1, MILLISECONDS) } {
            -1 => Err(io::Error::last_os_error()),
            ready => Ok(ready > 0),
        }
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::io::AsHandle;

    use super::*;

    pub fn without_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    pub fn standard_input() -> io::Result<File> {
        io::stdin().as_handle().try_clone_to_owned().map(File::from)
    }

    /// Ctrl-C goes to every process of the console, so the writer stops and the read ends.
    pub fn wait_briefly(_: &File) -> io::Result<bool> {
        Ok(true)
    }
}
