//! Starting children that end when this process does.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use libc::{SIGINT, SIGKILL, SIGTERM, SIGUSR1, SIGUSR2};

use crate::signals::{self, wait_if_signalled};
use crate::tree;

/// How long a launcher has to stop its ranks before it is killed. Open MPI's can deadlock as it ends.
const LAUNCHER_GRACE: Duration = Duration::from_secs(5);

/// What a child in the foreground gets when this process gets a signal.
#[derive(Clone, Copy, PartialEq)]
pub enum Forward {
    Same,
    /// `SIGTERM` for all but the user's two signals. MPI's launchers die of the others without stopping their ranks.
    AsTermination,
}

pub(crate) struct Foreground {
    id: u32,
    mode: Forward,
    was_signalled: bool,
    /// The signal for which it was told to terminate.
    ended_by: Option<c_int>,
}

impl Foreground {
    /// `has_it` tells whether the child got the signal by itself.
    pub fn forward(&mut self, signal: c_int, has_it: bool) {
        self.was_signalled = true;
        if self.mode == Forward::Same || [SIGUSR1, SIGUSR2].contains(&signal) {
            if !has_it {
                signals::send(self.id, signal);
            }
            return;
        }
        // Open MPI takes a second signal as an order to quit without cleaning up.
        if self.ended_by.replace(signal).is_some() {
            return;
        }
        if !(has_it && signal == SIGINT) {
            signals::send(self.id, SIGTERM);
        }
        let id = self.id;
        _ = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(LAUNCHER_GRACE);
            if signals::state().foreground.as_ref().is_some_and(|foreground| foreground.id == id) {
                signals::send(id, SIGKILL);
            }
        });
    }
}

/// Has the kernel stop the child if the calling thread dies first, which covers `SIGKILL`.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn tie_to_this_thread(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    let ask = || {
        _ = set_parent_process_death_signal(Some(Signal::TERM));
        Ok(())
    };
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(ask) };
}

#[cfg(not(target_os = "linux"))]
fn tie_to_this_thread(_: &mut Command) {}

/// As [`Command::spawn`]. The calling thread must outlive the child.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    tie_to_this_thread(command);
    let _state = signals::state();
    command.spawn()
}

/// As [`Command::output`], with no input.
pub fn output(command: &mut Command) -> io::Result<Output> {
    let output = spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?.wait_with_output();
    wait_if_signalled();
    output
}

/// Runs `command` with this process's streams. Signals go to it, and it decides whether they end it.
pub fn run_in_foreground(command: &mut Command, mode: Forward) -> io::Result<ExitStatus> {
    tie_to_this_thread(command);
    // A launcher in this process's group would get a signal to the group twice. With a terminal, it must stay there.
    if mode == Forward::AsTermination && File::open("/dev/tty").is_err() {
        command.process_group(0);
    }
    let mut state = signals::state();
    state.reclaim_signals();
    let mut child = command.spawn()?;
    state.foreground = Some(Foreground { id: child.id(), mode, was_signalled: false, ended_by: None });
    drop(state);
    let status = child.wait();
    wait_if_signalled();
    let Some(foreground) = signals::state().foreground.take() else { return status };
    if foreground.was_signalled {
        tree::stop_children();
    }
    // MPICH's launcher exits with 0 when it is told to terminate.
    foreground.ended_by.map_or(status, |signal| Ok(ExitStatus::from_raw((128 + signal) << 8)))
}
