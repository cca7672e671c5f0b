//! Makes it an error for a file to change while it is read.
//!
//! A file that is cut at the end of a row is still well formed, so no parser can tell.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::SystemTime;

use hitmiss_core::io::{Consumer, Source, Worker};

use crate::prelude::*;

/// The size, the time of the last write and, on Unix, the device and inode.
type Stamp = (u64, Option<SystemTime>, [u64; 2]);

fn stamp(metadata: Metadata) -> Stamp {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        [metadata.dev(), metadata.ino()]
    };
    #[cfg(not(unix))]
    let identity = [0; 2];
    (metadata.len(), metadata.modified().ok(), identity)
}

enum Target {
    /// By name, since the formats that come through Python open the file again.
    Path(PathBuf),
    StandardInput(File),
}

pub struct ChangeCheck {
    name: String,
    target: Target,
    opened: Stamp,
    /// Whether the last batch has been fetched.
    ended: AtomicBool,
}

impl ChangeCheck {
    /// Notes the state of a file that was just opened. A pipe has none.
    pub fn new(name: &str, path: Option<&Path>, file: &File) -> io::Result<Option<Self>> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(None);
        }
        let target = match path {
            Some(path) => Target::Path(path.into()),
            None => Target::StandardInput(file.try_clone()?),
        };
        Ok(Some(Self { name: name.into(), target, opened: stamp(metadata), ended: false.into() }))
    }

    /// Takes the outcome of opening the file, and watches it from there on.
    pub fn wrap(self, opened: Result<Source>) -> Result<Source> {
        let (source, check) = (self.verify(opened)?, Arc::new(self));
        let watch = move |inner| CheckedWorker { inner, check: check.clone() };
        Ok(source.wrapped(usize::MAX, watch))
    }

    /// Looks at the file after the last batch, and after an error, which a change would explain.
    fn verify<T>(&self, outcome: Result<T>) -> Result<T> {
        match outcome {
            Ok(_) if !self.ended.load(SeqCst) => return outcome,
            Err(Error::Interrupted) => return outcome,
            _ => {}
        }
        let now = match &self.target {
            Target::Path(path) => fs::metadata(path),
            Target::StandardInput(file) => file.metadata(),
        };
        if now.ok().map(stamp) != Some(self.opened) {
            refuse!(
                "{} changed while it was read", self.name;
                "wait until it is written in full, or read a copy"
            );
        }
        outcome
    }
}

struct CheckedWorker {
    inner: Box<dyn Worker>,
    check: Arc<ChangeCheck>,
}

impl Worker for CheckedWorker {
    fn fetch(&mut self, runtime: &Runtime) -> Result<bool> {
        let fetched = self.inner.fetch(runtime);
        self.check.ended.fetch_or(matches!(fetched, Ok(false)), SeqCst);
        self.check.verify(fetched)
    }

    /// Some formats read their bytes only here, perhaps after another worker has found the end.
    fn parse(&mut self, runtime: &Runtime, consume: Consumer) -> Result<()> {
        self.check.verify(self.inner.parse(runtime, consume))
    }
}
