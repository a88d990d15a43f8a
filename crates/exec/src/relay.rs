//! Passing on what MPI ranks print, a whole line at a time.
//!
//! Launchers forward a rank's output in chunks that end anywhere, so they tear even lines that were written whole.
//! The ranks on this host therefore write to channels of their own, and not through the launcher.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

/// Each rank takes four descriptors, and a process may have 1,024.
const MAX_RANKS: u32 = 200;

/// The longest line that is held back, in bytes.
const MAX_LINE: usize = 1 << 26;

/// Starts a rank, given the channels' folder, this host's name and the rank's command. One of the launcher's own pipes
/// stays open, since MPICH's takes their closing for the end of the rank, and then spins. A shell can only keep it on a
/// descriptor below 10, and `PMI_FD` is the one in use.
const RANK_SCRIPT: &str = concat!(
    r#"channel=$0/rank${OMPI_COMM_WORLD_RANK-$PMI_RANK}; "#,
    r#"if [ -c "$channel.1" ] && [ "$(uname -n)" = "$1" ]; then "#,
    r#"if [ "$PMI_FD" = 9 ]; then exec 8>&2; else exec 9>&2; fi; "#,
    r#"exec >"$channel.1" 2>"$channel.2"; fi; shift; exec "$@""#,
);

/// One stream of one rank. It is a pseudo-terminal, so that C and Fortran write each line as it ends.
struct Channel {
    reader: File,
    /// Keeps the channel open while no rank has it.
    _writer: File,
    is_stderr: bool,
    /// The start of a line that has not ended.
    held: Vec<u8>,
}

impl Channel {
    fn new(link: &Path, is_stderr: bool) -> io::Result<Channel> {
        let reader = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&reader, FdFlags::CLOEXEC)?;
        rustix::fs::fcntl_setfl(&reader, OFlags::NONBLOCK)?;
        pty::grantpt(&reader)?;
        pty::unlockpt(&reader)?;
        let name = pty::ptsname(&reader, Vec::new())?;
        let writer = rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
        let mut modes = termios::tcgetattr(&writer)?;
        modes.make_raw();
        termios::tcsetattr(&writer, OptionalActions::Now, &modes)?;
        std::os::unix::fs::symlink(OsStr::from_bytes(name.as_bytes()), link)?;
        Ok(Channel { reader: reader.into(), _writer: writer.into(), is_stderr, held: Vec::new() })
    }

    /// Reads once, and passes on the lines that this ends. Returns whether there was anything to read.
    fn read(&mut self) -> io::Result<bool> {
        let mut chunk = [0; 1 << 13];
        let Ok(length @ 1..) = self.reader.read(&mut chunk) else { return Ok(false) };
        let start = self.held.len();
        self.held.extend_from_slice(&chunk[..length]);
        if let Some(last) = memchr::memrchr(b'\n', &chunk[..length]) {
            self.pass_on(start + last + 1)?;
        } else if self.held.len() >= MAX_LINE {
            self.pass_on(self.held.len())?;
        }
        Ok(true)
    }

    fn pass_on(&mut self, length: usize) -> io::Result<()> {
        let text = self.held.drain(..length);
        if self.is_stderr {
            _ = io::stderr().write_all(text.as_slice());
            return Ok(());
        }
        io::stdout().write_all(text.as_slice())?;
        io::stdout().flush()
    }
}

/// The channels of all ranks.
pub struct Relay {
    folder: PathBuf,
    channels: Vec<Channel>,
}

impl Relay {
    /// Makes the channels in `folder`. `None` leaves the output to the launcher.
    pub fn new(folder: &Path, ranks: u32) -> Option<Relay> {
        if !(2..=MAX_RANKS).contains(&ranks) {
            return None;
        }
        let mut channels = Vec::new();
        for stream in [1, 2] {
            for rank in 0..ranks {
                channels.push(Channel::new(&folder.join(format!("rank{rank}.{stream}")), stream == 2).ok()?);
            }
        }
        Some(Relay { folder: folder.to_owned(), channels })
    }

    /// What goes between the launcher and a rank's command.
    pub fn words(&self) -> [OsString; 5] {
        let host = OsStr::from_bytes(rustix::system::uname().nodename().to_bytes()).to_owned();
        ["/bin/sh".into(), "-c".into(), RANK_SCRIPT.into(), self.folder.clone().into(), host]
    }

    /// Passes lines on until the other end of `done` is closed, and then all that is left.
    pub fn run(mut self, done: &PipeReader) -> io::Result<()> {
        // A prompt has no newline, so a terminal is shown what is held whenever the ranks pause.
        let pause = io::stdout().is_terminal().then_some(Timespec { tv_sec: 0, tv_nsec: 500_000_000 });
        loop {
            let mut sources: Vec<PollFd<'_>> =
                self.channels.iter().map(|channel| PollFd::new(&channel.reader, PollFlags::IN)).collect();
            sources.push(PollFd::new(done, PollFlags::IN));
            match poll(&mut sources, pause.as_ref()) {
                Ok(_) => {}
                Err(Errno::INTR) => continue,
                Err(error) => return Err(error.into()),
            }
            let are_ready: Vec<bool> = sources.iter().map(|source| !source.revents().is_empty()).collect();
            if are_ready[self.channels.len()] {
                break;
            }
            if !are_ready.contains(&true) {
                self.pass_on_held()?;
            }
            for (channel, is_ready) in self.channels.iter_mut().zip(are_ready) {
                if is_ready {
                    channel.read()?;
                }
            }
        }
        for channel in &mut self.channels {
            while channel.read()? {}
        }
        self.pass_on_held()
    }

    fn pass_on_held(&mut self) -> io::Result<()> {
        for channel in &mut self.channels {
            channel.pass_on(channel.held.len())?;
        }
        Ok(())
    }
}
