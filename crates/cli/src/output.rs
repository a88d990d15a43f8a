//! Standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;

use terrace_process::{Replacement, WorkFolder};

use super::{Outcome, Stop};

enum Target {
    Stdout(io::StdoutLock<'static>),
    /// A device, a pipe or an open descriptor, which cannot be replaced.
    Stream(File),
    Staged(Replacement),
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

    /// As [`Output::open`], for a command that may replace its `input` only if that is named, and not redirected.
    pub fn open_for(input: &Path, path: &Path) -> Outcome<Output> {
        if input == Path::new("-") || is_descriptor(input) {
            refuse_to_replace([input], path)?;
        }
        Output::open(path)
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let writer: &mut dyn Write = match &mut self.target {
            Target::Stdout(stdout) => stdout,
            Target::Stream(file) => file,
            Target::Staged(replacement) => replacement.file(),
        };
        write(writer).and_then(|()| writer.flush()).map_err(|error| failure(&self.name, &error))
    }

    /// Writes the contents of the file at `path`, and takes on its permissions.
    pub fn copy_from(&mut self, path: &Path) -> Outcome {
        let Target::Staged(replacement) = &mut self.target else {
            return self.write(|out| io::copy(&mut File::open(path)?, out).map(drop));
        };
        // From one `File` to another, the kernel copies, or shares the blocks.
        File::open(path)
            .and_then(|mut source| io::copy(&mut source, replacement.file()).and_then(|_| source.metadata()))
            .and_then(|source| replacement.file().set_permissions(source.permissions()))
            .map_err(|error| failure(&self.name, &error))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.target, Target::Staged(..))
    }

    /// Puts the file in place.
    pub fn commit(self) -> Outcome {
        let Target::Staged(replacement) = self.target else { return Ok(()) };
        replacement.commit().map_err(|error| failure(&self.name, &error))
    }
}

/// A new folder in `parent`, which goes when it is dropped.
pub fn work_folder(parent: &Path) -> Outcome<WorkFolder> {
    WorkFolder::new(parent, ".terrace").map_err(|error| failure(&format!("'{}'", parent.display()), &error))
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if the reader has gone.
pub fn tell(line: impl std::fmt::Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Fails if `output` is one of `inputs` under any name. The input `-` is the file that standard input comes from.
pub fn refuse_to_replace(inputs: impl IntoIterator<Item = impl AsRef<Path>>, output: &Path) -> Outcome {
    let identity =
        |file: io::Result<Metadata>| file.ok().filter(Metadata::is_file).map(|file| (file.dev(), file.ino()));
    let Some(existing) = identity(fs::metadata(output)).filter(|_| output != Path::new("-")) else { return Ok(()) };
    for input in inputs {
        let file = match input.as_ref() == Path::new("-") {
            true => io::stdin().as_fd().try_clone_to_owned().and_then(|stdin| File::from(stdin).metadata()),
            false => fs::metadata(input),
        };
        if identity(file) == Some(existing) {
            return Err(Stop::Message(format!("the output '{}' is one of the inputs", output.display())));
        }
    }
    Ok(())
}

/// Fails if `output`, which is for another kind of file, holds source text. Its name was then meant as an input.
pub fn refuse_to_replace_source(output: &Path) -> Outcome {
    if terrace_exec::inputs::is_source_text(output) {
        return Err(Stop::Message(format!("the output '{}' is a source file; name another", output.display())));
    }
    Ok(())
}

/// Whether `path` stands for a file that this process has open.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start))
}

fn open_file(path: &Path) -> io::Result<Target> {
    if is_descriptor(path) {
        // The shell may have opened it with `>>`.
        return File::options().append(true).open(path).map(Target::Stream);
    }
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return File::create(path).map(Target::Stream);
    }
    Replacement::new(path).map(Target::Staged)
}

fn failure(name: &str, error: &io::Error) -> Stop {
    match error.kind() {
        // The reader, such as `head`, has seen enough.
        io::ErrorKind::BrokenPipe => Stop::Status(ExitCode::FAILURE),
        _ => Stop::Message(format!("cannot write to {name}: {error}")),
    }
}
