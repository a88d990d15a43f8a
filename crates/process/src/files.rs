//! Temporary folders, and files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::signals;

const PREFIX: &str = ".terrace";

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

pub(crate) fn remove(path: &Path) {
    if fs::remove_file(path).is_ok() {
        return;
    }
    // Another thread may still be writing into the folder.
    for _ in 0..10 {
        if !fs::remove_dir_all(path).is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty) {
            return;
        }
    }
}

/// A path that is removed when this is dropped, or on a fatal signal.
struct Temporary(PathBuf);

impl Temporary {
    /// Has `make` create something under a new name in `parent`.
    fn new<T>(parent: &Path, prefix: &str, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, Temporary)> {
        let mut state = signals::state();
        let made =
            tempfile::Builder::new().prefix(prefix).disable_cleanup(true).make_in(std::path::absolute(parent)?, make);
        // The cause alone: the temporary name would only confuse.
        let (made, path) = made.map_err(|error| io::Error::from(error.kind()))?.into_parts();
        state.temporary_paths.push(path.to_path_buf());
        Ok((made, Temporary(path.to_path_buf())))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.0);
        signals::state().temporary_paths.retain(|path| *path != self.0);
    }
}

/// A new folder, which goes when this is dropped or on a fatal signal.
pub struct WorkFolder(Temporary);

impl WorkFolder {
    pub fn new(parent: &Path, prefix: &str) -> io::Result<WorkFolder> {
        use std::os::unix::fs::DirBuilderExt;
        let ((), folder) = Temporary::new(parent, prefix, |path| fs::DirBuilder::new().mode(0o700).create(path))?;
        Ok(WorkFolder(folder))
    }

    /// It is absolute.
    pub fn path(&self) -> &Path {
        &self.0.0
    }
}

/// The new contents of a file. Dropping this leaves the file as it was.
pub struct Replacement {
    file: File,
    /// `None` while the file has no name. Not even `SIGKILL` leaves such a file behind.
    name: Option<Temporary>,
    destination: PathBuf,
}

impl Replacement {
    /// If `path` is a symbolic link, it is the link's target that is replaced. Permissions are kept.
    pub fn new(path: &Path) -> io::Result<Replacement> {
        let destination = follow_links(path)?;
        let folder = destination.parent().unwrap_or(&destination);
        let (file, name) = match create_unnamed(folder) {
            Some(file) => (file, None),
            None => {
                Temporary::new(folder, PREFIX, |path| File::create_new(path)).map(|(file, name)| (file, Some(name)))?
            }
        };
        if let Ok(old) = fs::metadata(&destination) {
            file.set_permissions(old.permissions())?;
        }
        Ok(Replacement { file, name, destination })
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Puts the file in place.
    pub fn commit(self) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD, linkat};
        let folder = self.destination.parent().unwrap_or(&self.destination);
        let link = |path: &Path| Ok(linkat(CWD, descriptor_path(&self.file), CWD, path, AtFlags::SYMLINK_FOLLOW)?);
        let name = match self.name {
            Some(name) => name,
            None => Temporary::new(folder, PREFIX, link)?.1,
        };
        // A program cannot start while it is open for writing.
        drop(self.file);
        fs::rename(&name.0, &self.destination)
    }
}

/// Where `path` leads, whether or not a file is there.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(rustix::io::Errno::LOOP.into())
}

fn descriptor_path(file: &File) -> String {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file))
}

/// A file in `folder` that can be given a name later, if the file system has such files.
#[cfg(target_os = "linux")]
fn create_unnamed(folder: &Path) -> Option<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
    Path::new(&descriptor_path(&file)).exists().then_some(file)
}

#[cfg(not(target_os = "linux"))]
fn create_unnamed(_: &Path) -> Option<File> {
    None
}
