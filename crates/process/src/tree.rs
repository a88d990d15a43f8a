//! Stopping a process together with all that it started.
//!
//! Process groups would not do: MPI's launchers give each rank its own, and a child outside the terminal's group
//! misses Ctrl-Z.

use std::process::Child;
use std::time::{Duration, Instant};

use libc::{SIGKILL, SIGTERM};
use rustix::process::{WaitOptions, wait};

use crate::signals::send;

/// How long a process has to clean up after `SIGTERM`, before `SIGKILL`.
const GRACE: Duration = Duration::from_secs(2);

struct Process {
    id: u32,
    parent: u32,
}

/// Every process that has not ended.
#[cfg(target_os = "linux")]
fn running() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        // The state and the parent follow the name, which is in parentheses and may hold any character.
        let mut fields = status.rsplit_once(')')?.1.split_whitespace();
        if fields.next()? == "Z" {
            return None;
        }
        Some(Process { id, parent: fields.next()?.parse().ok()? })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn running() -> Vec<Process> {
    use std::process::{Command, Stdio};
    let listing =
        Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]).stdout(Stdio::piped()).spawn();
    let Ok((lister, Ok(output))) = listing.map(|child| (child.id(), child.wait_with_output())) else {
        return Vec::new();
    };
    let read = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state] if !state.starts_with('Z') => {
            Some(Process { id: id.parse().ok()?, parent: parent.parse().ok()? })
        }
        _ => None,
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(read).filter(|process| process.id != lister).collect()
}

/// Makes this process the parent of any descendant whose own parent ends, so that it can still be found.
pub(crate) fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Stops `root`, unless it is this process, and its descendants. Returns when they have ended.
fn stop_from(root: u32) {
    let (start, own) = (Instant::now(), std::process::id());
    let (mut members, mut asked) = (vec![root], Vec::new());
    // A process in an uninterruptible call outlasts even `SIGKILL`.
    while start.elapsed() < 2 * GRACE {
        let all = running();
        members.retain(|&id| all.iter().any(|process| process.id == id));
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            for process in &all {
                if process.parent == parent && !members.contains(&process.id) {
                    members.push(process.id);
                }
            }
            next += 1;
        }
        if members.iter().all(|&id| id == own) {
            return;
        }
        for &id in members.iter().filter(|&&id| id != own) {
            if start.elapsed() >= GRACE {
                send(id, SIGKILL);
            } else if !asked.contains(&id) {
                send(id, SIGTERM);
                asked.push(id);
            }
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Stops and reaps every descendant of this process.
pub fn stop_children() {
    stop_from(std::process::id());
    while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
}

/// Stops `child` and its descendants, unless it has ended.
pub fn stop_tree(child: &mut Child) {
    if let Ok(None) = child.try_wait() {
        stop_from(child.id());
        _ = child.kill();
        _ = child.wait();
    }
}
