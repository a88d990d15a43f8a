//! Running the program that was built, and saying how it ended.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use signal_hook::consts::{
    SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM, SIGTRAP,
};
use terrace_ir::{Result, bail};
use terrace_process::{Forward, run_in_foreground};

use crate::Launcher;
use crate::relay::Relay;
use crate::tool::cannot_start;

pub struct Ending {
    /// The exit status, or as a shell has it, 128 more than the number of the signal.
    pub status: u8,
    /// What stopped the program, unless it exited or was asked to stop.
    pub crash: Option<String>,
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Ending {
        let number = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
        Ending { status: number as u8, crash: status.signal().and_then(describe) }
    }
}

/// Runs the command `words` with this process's streams and signals.
pub fn run(words: &[OsString]) -> Result<Ending> {
    let mut command = Command::new(&words[0]);
    let status = run_in_foreground(command.args(&words[1..]), Forward::Same);
    Ok(status.map_err(|error| cannot_start(&command, &error))?.into())
}

/// How to start MPI ranks.
pub struct Launch<'a> {
    pub launcher: &'a Launcher,
    pub ranks: u32,
    /// Whether a rank has several threads.
    pub is_threaded: bool,
    /// A folder for the channels that the ranks print to.
    pub work: &'a Path,
}

impl Launch<'_> {
    /// Runs the command `words` as each rank.
    pub fn run(&self, words: &[OsString]) -> Result<Ending> {
        let relay = if self.launcher.has_plain_output() { Relay::new(self.work, self.ranks) } else { None };
        let mut command = self.launcher.command(self.ranks, self.is_threaded);
        command.args(relay.iter().flat_map(Relay::words)).args(words);
        let (done, running) = io::pipe().map_err(|error| cannot_start(&command, &error))?;
        let (status, relayed) = std::thread::scope(|scope| {
            let relaying = scope.spawn(|| {
                let relayed = relay.map_or(Ok(()), |relay| relay.run(&done));
                if relayed.is_err() {
                    terrace_process::stop_children();
                }
                relayed
            });
            let status = run_in_foreground(&mut command, Forward::AsTermination);
            drop(running);
            (status, relaying.join().expect("the relay does not panic"))
        });
        match relayed {
            Ok(()) => Ok(status.map_err(|error| cannot_start(&command, &error))?.into()),
            // The reader, such as `head`, has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Ending { status: 1, crash: None }),
            Err(error) => bail!("cannot write to standard output: {error}"),
        }
    }
}

/// How `signal` stopped a program, unless it is one that asks it to.
pub fn describe(signal: i32) -> Option<String> {
    let cause = match signal {
        SIGHUP | SIGINT | SIGPIPE | SIGTERM => return None,
        SIGABRT => "was aborted",
        SIGBUS | SIGSEGV => "crashed on a bad memory access or a full stack",
        SIGFPE => "crashed on an integer division by zero or overflow",
        SIGILL | SIGTRAP => "crashed on a trap or an illegal instruction",
        SIGKILL => "was killed, perhaps for lack of memory",
        _ => "was stopped",
    };
    let name = signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), String::from);
    Some(format!("the program {cause} ({name})"))
}
