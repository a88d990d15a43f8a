//! Observing passes and steps as they run.

use std::fmt::Write;
use std::io::Write as _;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use terrace_ir::{Body, Context, Diagnostic, PrintOptions, Result, Severity, bail, print_to_string, verify};

/// What to observe. The default is nothing.
#[derive(Default)]
pub struct Instruments {
    /// Print the IR to standard error after each pass. For a stable order under a nested pipeline, turn threads off.
    pub print_after_all: bool,
    /// Print it after the passes with these names.
    pub print_after: Vec<String>,
    pub print_options: PrintOptions,
    /// Verify the IR after each pass, and not only after the last.
    pub verify_each: bool,
    pub is_timing: bool,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    /// Each row with its total, in order of first use. Time on several threads is summed.
    times: Vec<(&'static str, Duration)>,
    /// The passes after which the IR was printed.
    printed: Vec<&'static str>,
}

impl Instruments {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work`, and adds its time to the row `name`.
    #[inline]
    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = self.is_timing.then(Instant::now);
        let result = work();
        if let Some(start) = start {
            self.add_time(name, start.elapsed());
        }
        result
    }

    fn add_time(&self, name: &'static str, time: Duration) {
        let times = &mut self.record().times;
        match times.iter_mut().find(|row| row.0 == name) {
            Some(row) => row.1 += time,
            None => times.push((name, time)),
        }
    }

    /// Writes the table of times to standard error, if they were taken.
    pub fn report_times(&self) {
        if !self.is_timing {
            return;
        }
        let rows = std::mem::take(&mut self.record().times);
        let total: f64 = rows.iter().map(|row| row.1.as_secs_f64()).sum();
        let mut table = format!("  Total Execution Time: {total:.4} seconds\n\n  ----Wall Time----  ----Name----\n");
        for (name, seconds) in rows.iter().map(|&(name, time)| (name, time.as_secs_f64())).chain([("Total", total)]) {
            _ = writeln!(table, "  {seconds:8.4} ({:5.1}%)  {name}", 100.0 * seconds / total);
        }
        _ = std::io::stderr().write_all(table.as_bytes());
    }

    pub fn prints(&self) -> bool {
        self.print_after_all || !self.print_after.is_empty()
    }

    /// Whether it looks at the IR between passes, so that each must end before the next starts.
    pub(crate) fn watches(&self) -> bool {
        self.verify_each || self.prints()
    }

    /// Prints `ir` if that is wanted after the pass `name`.
    pub(crate) fn print(&self, name: &'static str, context: &Context, ir: &Body) {
        if self.print_after_all || self.print_after.iter().any(|wanted| wanted == name) {
            self.record().printed.push(name);
            let text = print_to_string(context, ir, self.print_options);
            _ = writeln!(std::io::stderr(), "// -----// IR Dump After {name} //----- //\n{text}");
        }
    }

    /// Verifies the module `ir`, and blames the pass `name` if it is invalid.
    pub(crate) fn check(&self, name: &str, context: &Context, ir: &Body) -> Result {
        self.time("Verifier", || verify(context, ir)).map_err(|mut error| {
            error.related.push(*Diagnostic::new(Severity::Note, None, format!("the IR is invalid after '{name}'")));
            error
        })
    }

    /// Verifies and prints the module `ir`, as far as that is wanted after the pass `name`.
    pub fn after(&self, name: &'static str, context: &Context, ir: &Body) -> Result {
        // Only valid IR can be printed in custom form.
        if self.watches() {
            self.check(name, context, ir)?;
        }
        self.print(name, context, ir);
        Ok(())
    }

    /// Fails if a pass after which the IR was to be printed has not run.
    pub fn check_all_were_printed(&self) -> Result {
        let record = self.record();
        match self.print_after.iter().find(|wanted| !record.printed.contains(&wanted.as_str())) {
            Some(name) => {
                bail!("cannot print the IR after '{name}', which does not run on this input with these flags")
            }
            None => Ok(()),
        }
    }
}
