//! The jobs that time the reading of bytecode. No flag stops a tool after it, so each side's own clock is asked.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::measure::median;
use super::{Bench, Cost, Words, words};

const KINDS: [&str; 4] = ["scalar", "onefunc", "mpi", "kernels"];

/// The seconds that `command` takes to read and verify its input. Upstream counts both as its parser.
fn reading_time(command: &Words, output: &Path) -> Result<f64> {
    let mut process = Command::new(&command[0]);
    let done = process.args(&command[1..]).arg("--mlir-timing").arg("-o").arg(output).stdout(Stdio::null()).output()?;
    ensure!(done.status.success(), "{command:?} ended with {}", done.status);
    let report = String::from_utf8_lossy(&done.stderr);
    let lines = report.lines().filter(|line| line.ends_with("  Parser") || line.ends_with("  Verifier"));
    lines.map(|line| line.split_whitespace().next()?.parse::<f64>().ok()).sum::<Option<f64>>().context("no time")
}

impl Bench<'_> {
    pub(super) fn bytecode(&self) -> Result<()> {
        let name = |kind| format!("{kind}: read bytecode");
        let kinds: Vec<_> = KINDS.into_iter().filter(|&kind| self.wants(&name(kind))).collect();
        if !kinds.is_empty() {
            self.print("\n| Job | Wall ms | Peer | Ratio |\n| --- | ---: | ---: | ---: |");
        }
        for kind in kinds {
            let [text, input, ours, peer] =
                ["input.mlir", "input.mlirbc", "ours", "peer"].map(|name| self.folder.join(name));
            self.write_workload(kind, &self.flags.size, &text)?;
            Cost::of(&words([&"mlir-opt-22", &"--emit-bytecode", &text]), &input)?;
            let commands = &self.opt_job(name(kind), &input, "").commands[0];
            let (mut our_times, mut peer_times) = (Vec::new(), Vec::new());
            for _ in 0..self.flags.runs {
                our_times.push(reading_time(&commands[0], &ours)?);
                peer_times.push(reading_time(&commands[1], &peer)?);
            }
            ensure!(Command::new("cmp").args([ours, peer]).status()?.success(), "{}: the outputs differ", name(kind));
            let (ours, peer) = (median(our_times) * 1e3, median(peer_times) * 1e3);
            self.print(&format!("| {} | {ours:.1} | {peer:.1} | {:.1}x |", name(kind), peer / ours));
        }
        Ok(())
    }
}
