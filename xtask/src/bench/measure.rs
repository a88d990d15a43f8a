//! What a whole process costs.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    /// Peak resident memory, in megabytes.
    pub memory: f64,
}

impl Cost {
    /// Runs `command`, which must succeed, with its standard output going to the file `output`.
    pub fn of(command: &[OsString], output: &Path) -> Result<Cost> {
        let (stdout, start) = (File::create(output)?, Instant::now());
        let child = Command::new(&command[0]).args(&command[1..]).stdout(stdout).spawn();
        let ended = child.with_context(|| format!("cannot run {}", command[0].display()))?.wait4()?;
        ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
        let (usage, wall) = (ended.rusage, start.elapsed().as_secs_f64());
        Ok(Cost { cpu: (usage.utime + usage.stime).as_secs_f64(), wall, memory: usage.maxrss as f64 / 1e6 })
    }

    /// What running one after the other costs.
    pub fn total(costs: impl Iterator<Item = Cost>) -> Cost {
        costs.fold(Cost { cpu: 0.0, wall: 0.0, memory: 0.0 }, |total, cost| Cost {
            cpu: total.cpu + cost.cpu,
            wall: total.wall + cost.wall,
            memory: total.memory.max(cost.memory),
        })
    }

    /// The median of each figure.
    pub fn median(costs: &[Cost]) -> Cost {
        let median = |figure: fn(&Cost) -> f64| median(costs.iter().map(figure).collect());
        Cost { cpu: median(|cost| cost.cpu), wall: median(|cost| cost.wall), memory: median(|cost| cost.memory) }
    }
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
