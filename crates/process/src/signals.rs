//! The thread that answers a fatal signal: it stops the children, removes the temporary files, and dies of it.
//!
//! `unsafe` is for reading and resetting dispositions, which `signal-hook` does not offer.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use libc::{
    SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ,
};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Handle, SignalsInfo};

use crate::children::Foreground;
use crate::{files, tree};

/// What a signal must not leave behind.
pub(crate) struct State {
    pub temporary_paths: Vec<PathBuf>,
    /// The child that gets signals in place of this process.
    pub foreground: Option<Foreground>,
    /// Whether to listen once there is something to clean up. A program that uses the library keeps its signals.
    should_listen: bool,
    /// The listener, and the signals that it took over.
    listener: Option<(Handle, Vec<Taken>)>,
}

/// A signal, and the action that brings it to the listener.
type Taken = (c_int, libc::sigaction);

impl State {
    /// Takes back the signals that a library has claimed on being loaded, as UCX does `SIGHUP`.
    pub fn reclaim_signals(&self) {
        for (signal, action) in self.listener.iter().flat_map(|(_, taken)| taken) {
            // SAFETY: the action was read from this very signal, and its handler is part of the binary.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
    }
}

static STATE: Mutex<State> =
    Mutex::new(State { temporary_paths: Vec::new(), foreground: None, should_listen: false, listener: None });

/// Set by the handler itself, so that no thread sees the effects of a signal before it can see this.
static IS_PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

fn lock() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The state, with the listener running. After a fatal signal this blocks, so nothing new is made during the clean-up.
pub(crate) fn state() -> MutexGuard<'static, State> {
    let mut state = lock();
    if std::mem::take(&mut state.should_listen) {
        state.listener = listen().ok();
    }
    state
}

/// Takes over the fatal signals of the process, from when it first has a child or a temporary file.
pub fn clean_up_on_signals() {
    lock().should_listen = true;
}

/// Gives the signals their default actions again, for a program that is about to run in this process.
pub fn restore_signals() {
    wait_if_signalled();
    let mut state = lock();
    state.should_listen = false;
    if let Some((listener, signals)) = state.listener.take() {
        for (signal, own) in signals {
            // A library of the program may have set a handler of its own.
            if action_of(signal).sa_sigaction == own.sa_sigaction {
                set_default_action(signal);
            }
        }
        listener.close();
    }
}

/// Waits until a signal that has come is answered. A child that died of the same one is then not reported as an error.
pub fn wait_if_signalled() {
    while IS_PENDING.load(Ordering::SeqCst) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The signals that end a process and are not caused by a faulty instruction.
fn fatal_signals() -> Vec<c_int> {
    let mut signals = vec![
        SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ,
    ];
    #[cfg(target_os = "linux")]
    signals.extend([libc::SIGIO, libc::SIGPWR].into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX()));
    signals
}

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

fn set_default_action(signal: c_int) {
    // SAFETY: the default action runs no code of this process.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

pub(crate) fn send(process: u32, signal: c_int) {
    // SAFETY: the call touches no memory.
    unsafe { libc::kill(process as libc::pid_t, signal) };
}

fn listen() -> std::io::Result<(Handle, Vec<Taken>)> {
    let mut incoming = SignalsInfo::<WithRawSiginfo>::new([0; 0])?;
    let listener = incoming.handle();
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        for info in incoming.forever() {
            answer(&info);
        }
    })?;
    let mut taken = Vec::new();
    for signal in fatal_signals() {
        // A signal that is ignored, as under `nohup`, stays so. Valgrind keeps one for itself, and refuses it.
        if action_of(signal).sa_sigaction == libc::SIG_DFL
            && signal_hook::flag::register(signal, Arc::clone(&IS_PENDING)).is_ok()
        {
            listener.add_signal(signal)?;
            taken.push((signal, action_of(signal)));
        }
    }
    Ok((listener, taken))
}

fn answer(info: &libc::siginfo_t) {
    let (mut state, signal) = (lock(), info.si_signo);
    tree::adopt_orphans();
    if let Some(foreground) = &mut state.foreground {
        foreground.forward(signal, is_from_keyboard(info));
        IS_PENDING.store(false, Ordering::SeqCst);
        return;
    }
    tree::stop_children();
    for path in &state.temporary_paths {
        files::remove(path);
    }
    set_default_action(signal);
    _ = signal_hook::low_level::raise(signal);
    // The first process of a container is immune to default actions.
    signal_hook::low_level::exit(128 + signal);
}

/// Whether the terminal sent the signal, and so sent it to the children too.
fn is_from_keyboard(info: &libc::siginfo_t) -> bool {
    const SI_KERNEL: c_int = 0x80;
    cfg!(target_os = "linux") && info.si_code == SI_KERNEL && [SIGINT, SIGQUIT].contains(&info.si_signo)
}
