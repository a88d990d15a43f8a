//! Writes that go wrong: a full disk, a closed pipe, a kill.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

const OLD: &str = "the old contents";

/// Runs `script` beside a large `in.mlir` and a small `out`, with `$0` for Terrace. Also gives the folder's files.
fn shell(script: &str) -> (Output, Vec<(String, String)>) {
    let folder = tempfile::tempdir().unwrap();
    let module: String = (0..5000).map(|i| format!("func.func private @function_number_{i}(i32)\n")).collect();
    fs::write(folder.path().join("in.mlir"), module).unwrap();
    fs::write(folder.path().join("out"), OLD).unwrap();
    let output = Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_terrace")]).current_dir(&folder).output();
    let entries = fs::read_dir(&folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "in.mlir");
    let files = entries.map(|it| (it.file_name().into_string().unwrap(), fs::read_to_string(it.path()).unwrap()));
    (output.unwrap(), files.collect())
}

fn assert_fails_with(output: &Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(cause), "{}: {message}", output.status);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file_and_nothing_else() {
    for command in ["opt", "lower"] {
        // With its signal ignored, the limit on a file's size makes a write fail part of the way, as a full disk does.
        let (output, files) = shell(&format!("trap '' XFSZ; ulimit -f 16; exec \"$0\" {command} in.mlir -o out"));
        assert_fails_with(&output, "cannot write to 'out'");
        assert_eq!(files, [("out".into(), OLD.into())]);
    }
}

#[test]
fn a_full_device_is_named() {
    assert_fails_with(&shell("exec \"$0\" opt in.mlir > /dev/full").0, "No space left on device");
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_the_old_file() {
    let (output, files) = shell("ulimit -c 0; ulimit -f 16; exec \"$0\" opt in.mlir -o out");
    assert!(output.status.signal().is_some(), "{}", output.status);
    assert_eq!(files, [("out".into(), OLD.into())]);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let (output, _) = shell("{ \"$0\" opt in.mlir; echo \"status $?\" >&2; } | head -n 1");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "status 1\n");
}

#[test]
fn a_closed_standard_error_does_not_change_the_status() {
    // The reader of the pipe has gone by the time that Terrace starts.
    let script =
        |command| format!("{{ sleep 0.2; \"$0\" {command} 2>&1 > /dev/null; echo \"status $?\" >&2; }} | true");
    for (command, status) in
        [("lower missing.mlir", 1), ("opt in.mlir --cse --mlir-timing --mlir-print-ir-after-all", 0)]
    {
        assert_eq!(String::from_utf8_lossy(&shell(&script(command)).0.stderr), format!("status {status}\n"));
    }
}
