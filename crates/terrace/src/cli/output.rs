//! Standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tempfile::{NamedTempFile, TempDir};

use super::{Outcome, Stop};

enum Target {
    Stdout(io::StdoutLock<'static>),
    /// A device or a pipe, which cannot be replaced.
    Stream(File),
    /// Dropping it leaves the destination as it was.
    Staged(NamedTempFile, PathBuf),
}

pub struct Output {
    name: String,
    target: Target,
}

impl Output {
    /// `-` is standard output.
    pub fn open(path: &Path) -> Outcome<Output> {
        let is_stdout = path == Path::new("-");
        let name = if is_stdout { "standard output".to_owned() } else { format!("'{}'", path.display()) };
        let target = if is_stdout { Ok(Target::Stdout(io::stdout().lock())) } else { open_file(path) };
        target.map_err(|error| failure(&name, &error)).map(|target| Output { name, target })
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let writer: &mut dyn Write = match &mut self.target {
            Target::Stdout(stdout) => stdout,
            Target::Stream(file) => file,
            Target::Staged(file, _) => file.as_file_mut(),
        };
        write(writer).and_then(|()| writer.flush()).map_err(|error| failure(&self.name, &error))
    }

    /// Writes the contents of the file at `path`, and takes on its permissions.
    pub fn copy_from(&mut self, path: &Path) -> Outcome {
        self.write(|out| io::copy(&mut File::open(path)?, out).map(drop))?;
        let Target::Staged(file, _) = &self.target else { return Ok(()) };
        fs::metadata(path)
            .and_then(|source| file.as_file().set_permissions(source.permissions()))
            .map_err(|error| failure(&self.name, &error))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.target, Target::Staged(..))
    }

    /// Puts the file in place.
    pub fn commit(self) -> Outcome {
        let Target::Staged(file, path) = self.target else { return Ok(()) };
        file.persist(path).map(drop).map_err(|error| failure(&self.name, &error.error))
    }
}

/// A new folder in `parent`, which goes when it is dropped.
pub fn work_folder(parent: &Path) -> Outcome<TempDir> {
    let made = tempfile::Builder::new().prefix(".terrace").tempdir_in(parent);
    made.map_err(|error| failure(&format!("'{}'", parent.display()), &error.kind().into()))
}

fn open_file(path: &Path) -> io::Result<Target> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return File::create(path).map(Target::Stream);
    }
    // Through a symbolic link, it is the link's target that is replaced.
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let directory = path.parent().unwrap_or(&path);
    // The cause alone: the temporary file's name would only confuse.
    let file = builder.prefix(".terrace").tempfile_in(directory).map_err(|error| io::Error::from(error.kind()))?;
    existing.map_or(Ok(()), |metadata| file.as_file().set_permissions(metadata.permissions()))?;
    Ok(Target::Staged(file, path))
}

fn failure(name: &str, error: &io::Error) -> Stop {
    match error.kind() {
        // The reader, such as `head`, has seen enough.
        io::ErrorKind::BrokenPipe => Stop::Status(ExitCode::FAILURE),
        _ => Stop::Message(format!("cannot write to {name}: {error}")),
    }
}
