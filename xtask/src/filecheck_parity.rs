//! Whether `terrace filecheck` and `FileCheck-22` agree, on real output and on damaged output.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Flags {
    /// A folder of MLIR tests, such as `mlir/test` in a checkout of LLVM. Their RUN lines are executed
    tests: PathBuf,
    /// How many times to drop, to swap and to change a line of each output
    #[arg(long, default_value_t = 2)]
    rounds: usize,
}

/// The `mlir-opt` command and FileCheck's arguments, for each RUN line that is just those two.
fn run_lines(text: &str) -> Vec<(String, String)> {
    let commands: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim())).collect();
    let simple = |command: &str| {
        let (opt, check) = command.split_once("| FileCheck ")?;
        let is_plain = |part: &str| !part.replace("%s", "").contains(['%', '|', '>', ';', '&', '`', '$']);
        let opt = opt.trim().strip_prefix("mlir-opt ").filter(|opt| is_plain(opt) && is_plain(check))?;
        Some((format!("mlir-opt-22 {opt}"), check.to_owned()))
    };
    commands.join("\n").replace("\\\n", " ").lines().filter_map(simple).collect()
}

/// `output`, and copies of it with a line dropped, swapped with the next, or changed in one byte.
fn variants(output: &[u8], rounds: usize, random: &mut impl FnMut(usize) -> usize) -> Vec<Vec<u8>> {
    let lines: Vec<Vec<u8>> = output.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
    let damaged = |index: usize| {
        let (mut lines, at) = (lines.clone(), random(lines.len() - 1));
        match index % 3 {
            0 => _ = lines.remove(at),
            1 => lines.swap(at, at + 1),
            _ => {
                let column = random(lines[at].len());
                lines[at][column] = b"07x%, "[random(6)];
            }
        }
        lines.concat()
    };
    [output.to_vec()].into_iter().chain((0..if lines.len() > 1 { 3 * rounds } else { 0 }).map(damaged)).collect()
}

/// A shell for `command`, in which `%s` is the test and `$2` is `extra`.
fn shell(command: &str, test: &Path, extra: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &command.replace("%s", "\"$1\""), "sh"])
        .args([test, extra])
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    shell
}

pub fn run(flags: &Flags, terrace: &Path) -> Result<()> {
    let input = tempfile::NamedTempFile::new()?;
    let mut state: u64 = 1;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % below
    };
    let (mut compared, mut passing, mut disagreements) = (0, 0, 0);
    for entry in walkdir::WalkDir::new(&flags.tests).sort_by_file_name() {
        let test = entry?.into_path();
        let text = std::fs::read_to_string(&test).unwrap_or_default();
        for (opt, arguments) in run_lines(&text) {
            let output = shell(&opt, &test, terrace).output()?.stdout;
            for (index, variant) in variants(&output, flags.rounds, &mut random).into_iter().enumerate() {
                std::fs::write(&input, variant)?;
                let verdict = |tool: &str| {
                    anyhow::Ok(
                        shell(&format!("{tool} {arguments}"), &test, terrace).stdin(input.reopen()?).status()?.code(),
                    )
                };
                let (ours, theirs) = (verdict("\"$2\" filecheck")?, verdict("FileCheck-22")?);
                (compared, passing) = (compared + 1, passing + usize::from(theirs == Some(0)));
                if ours != theirs {
                    disagreements += 1;
                    println!(
                        "{} with '{arguments}', variant {index}: {ours:?}, but FileCheck-22 gives {theirs:?}",
                        test.display()
                    );
                }
            }
        }
    }
    println!("{compared} verdicts compared, {passing} of them passes; {disagreements} disagree");
    ensure!(compared > 0 && disagreements == 0, "the verdicts are not all the same");
    Ok(())
}
