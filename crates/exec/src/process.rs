//! Running the program that was built, and saying how it ended.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{
    SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM, SIGTRAP,
};
use signal_hook::iterator::Signals;
use terrace_ir::Result;

use crate::tool::cannot_start;

pub struct Ending {
    /// The exit status, or as a shell has it, 128 more than the number of the signal.
    pub status: u8,
    /// What stopped the program, unless it exited or was asked to stop.
    pub crash: Option<String>,
}

/// Runs `command` with this process's streams. A signal to stop goes on to it, so that we can still clean up.
pub fn run(command: &mut Command) -> Result<Ending> {
    let started = Signals::new([SIGHUP, SIGINT, SIGTERM]).and_then(|signals| Ok((signals, command.spawn()?)));
    let (mut signals, mut child) = started.map_err(|error| cannot_start(command, &error))?;
    let (id, listener) = (Pid::from_child(&child), signals.handle());
    let status = std::thread::scope(|scope| {
        scope.spawn(|| signals.forever().for_each(|_| _ = kill_process(id, Signal::TERM)));
        let status = child.wait();
        listener.close();
        status
    });
    let status = status.map_err(|error| cannot_start(command, &error))?;
    let number = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
    Ok(Ending { status: number as u8, crash: status.signal().and_then(describe) })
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
