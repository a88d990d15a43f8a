//! A signal leaves no child and no temporary file.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Each starts a child of its own or ignores `SIGTERM`, and writes the ids of its processes to `$IDS`.
const SLOW: &str = r#"touch "$TMPDIR/litter"; sleep 60 & echo $$ $! > "$IDS"; wait"#;
const STUBBORN: &str = r#"trap '' TERM; sleep 60 & echo $$ $! > "$IDS"; wait"#;
const SINGLE: &str = r#"echo $$ > "$IDS"; exec sleep 60"#;

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

/// Sends `signal` to `terrace ARGUMENTS` while `script` runs as its clang or as `./tool`, and waits for the script's
/// processes to end. Returns the status, and the number of files left in the folders `tmp` and `out`.
fn interrupt(arguments: &str, script: &str, signal: &str) -> (ExitStatus, usize) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["tmp", "out"] {
        fs::create_dir(path(name)).unwrap();
    }
    fs::write(path("p.mlir"), "func.func @main() { return }").unwrap();
    fs::write(path("q.mlir"), "func.func @other() { return }").unwrap();
    fs::write(path("slow.test"), format!("RUN: {}", path("tool").display())).unwrap();
    fs::write(path("tool.txt"), format!("#!/bin/sh\n[ \"$1\" = -dumpversion ] && exec echo 22\n{script}\n")).unwrap();
    // Another process writes the script, since a child of this one could inherit it while it is open.
    assert!(Command::new("cp").args([path("tool.txt"), path("tool")]).status().unwrap().success());
    fs::set_permissions(path("tool"), fs::Permissions::from_mode(0o755)).unwrap();
    // A shell has its background jobs ignore SIGINT and SIGQUIT, and this test may be in one.
    let mut terrace = Command::new("env")
        .args(["--default-signal", "sh", "-c", "ulimit -c 0; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_terrace")])
        .args(arguments.split(' '))
        .envs([("TMPDIR", path("tmp")), ("TERRACE_CLANG", path("tool")), ("IDS", path("ids"))])
        .current_dir(&folder)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let ids = || fs::read_to_string(path("ids")).unwrap_or_default();
    wait_until("the tool started", || ids().ends_with('\n'));
    let sent = Command::new("sh").args(["-c", &format!("kill -s {signal} {}", terrace.id())]).status();
    assert!(sent.unwrap().success());
    let status = terrace.wait().unwrap();
    if signal == "KILL" {
        wait_until("the tool ended", || !ids().split_whitespace().any(is_running));
    }
    assert!(!ids().split_whitespace().any(is_running), "SIG{signal} left a child of '{arguments}'");
    let count = |folder: &Path| folder.read_dir().unwrap().count();
    (status, count(&path("tmp")) + count(&path("out")))
}

#[test]
fn a_build_dies_of_the_signal_and_leaves_nothing() {
    for (signal, number) in [("HUP", 1), ("INT", 2), ("QUIT", 3), ("ALRM", 14), ("TERM", 15)] {
        let (status, files) = interrupt("build p.mlir -o out/p", SLOW, signal);
        assert_eq!((status.signal(), files), (Some(number), 0), "SIG{signal}");
    }
}

#[test]
fn every_clang_of_a_parallel_build_is_stopped() {
    let (status, files) = interrupt("build p.mlir q.mlir -o out/p", &SLOW.replace("> ", ">> "), "TERM");
    assert_eq!((status.signal(), files), (Some(15), 0));
}

#[test]
fn a_child_that_ignores_the_signal_is_killed() {
    assert_eq!(interrupt("run -O2 p.mlir", STUBBORN, "USR1").1, 0);
}

#[test]
fn the_test_runner_and_not_leave_nothing() {
    let script = SLOW.split_once(';').unwrap().1;
    assert_eq!(interrupt("test slow.test --junit out/results.xml", script, "TERM").1, 0);
    assert!(!interrupt("not ./tool", script, "TERM").0.success());
}

#[test]
fn a_running_program_gets_the_signal_itself() {
    // As clang, it makes a program that exits with 7 on SIGUSR1.
    let program = r#"trap "exit 7" USR1; sleep 60 & echo $$ $! > "$IDS"; wait"#;
    let clang = format!("printf '#!/bin/sh\\n%s\\n' '{program}' > \"$TMPDIR/program\"; chmod +x \"$TMPDIR/program\"");
    let (status, files) = interrupt("run -O2 p.mlir", &clang, "USR1");
    assert_eq!((status.code(), files), (Some(7), 0));
}

#[test]
fn a_launcher_that_hangs_is_killed() {
    if Command::new("mpicc").arg("-show").output().is_err() {
        assert!(std::env::var_os("TERRACE_REQUIRE_TOOLS").is_none(), "mpicc is not installed");
        // Not `eprintln!`, which the test harness would hide.
        return writeln!(std::io::stderr(), "skipped: a launcher that hangs, as mpicc is not installed").unwrap();
    }
    let (status, files) = interrupt("run -n 2 --mpiexec=./tool p.mlir", STUBBORN, "HUP");
    assert_eq!((status.code(), files), (Some(128 + 1), 0));
}

#[test]
fn sigkill_leaves_no_child_and_nothing_beside_the_output() {
    let work_folders = 1;
    assert_eq!(interrupt("build p.mlir -o out/p", SINGLE, "KILL").1, work_folders);
}
