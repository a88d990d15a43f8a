//! A line on the terminal that says what a long build is doing.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use terrace_exec::{Progress, Unwatched};
use terrace_rewrite::Instruments;

/// A shorter build shows nothing.
const DELAY: Duration = Duration::from_secs(1);

const TICK: Duration = Duration::from_millis(100);

/// Dropping it clears the line.
pub struct StatusLine {
    bar: ProgressBar,
    /// The thread that draws the line, and a channel whose closing ends it.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl StatusLine {
    /// It stays hidden unless standard error is a terminal to which `instruments` do not print.
    pub fn start(instruments: &Instruments) -> StatusLine {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}").expect("a valid template");
        let bar = ProgressBar::hidden().with_style(style.tick_chars("-\\|/ "));
        if !std::io::stderr().is_terminal() || instruments.prints() {
            return StatusLine { bar, painter: None };
        }
        let ((stop, stopped), shown) = (mpsc::channel(), bar.clone());
        let paint = move || {
            let lasts = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if lasts(DELAY) {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                while lasts(TICK) {
                    shown.tick();
                }
                shown.finish_and_clear();
            }
        };
        let painter = std::thread::Builder::new().spawn(paint).ok().map(|thread| (stop, thread));
        StatusLine { bar, painter }
    }
}

impl Progress for StatusLine {
    fn show(&self, activity: &str) {
        self.bar.set_message(activity.to_owned());
    }

    fn relay(&self, messages: &[u8]) {
        if !messages.is_empty() {
            self.bar.suspend(|| Unwatched.relay(messages));
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
