//! An archive with the binary, its completions, the licence, the manual and the examples.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{output_of, root};

/// Each shell, and where it looks for completions under a prefix such as `/usr/local`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/terrace"),
    ("fish", "share/fish/vendor_completions.d/terrace.fish"),
    ("zsh", "share/zsh/site-functions/_terrace"),
];

#[derive(clap::Args)]
pub struct Flags {
    /// Where to put the archive [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(flags: &Flags, terrace: &Path) -> Result<()> {
    let version = output_of(terrace, &["--version"])?.trim().replace(' ', "-");
    let name = format!("{version}-{}-{}", std::env::consts::ARCH, std::env::consts::OS);
    let stage = tempfile::tempdir()?;
    let place = |file: &str| {
        let path = stage.path().join(&name).join(file);
        fs::create_dir_all(path.parent().unwrap_or(&path)).map(|()| path)
    };

    let binary = place("bin/terrace")?;
    fs::copy(terrace, &binary)?;
    ensure!(Command::new("strip").arg(&binary).status()?.success(), "strip failed");
    std::os::unix::fs::symlink("terrace", place("bin/terrace-fc")?)?;
    for (shell, file) in COMPLETIONS {
        fs::write(place(file)?, output_of(&binary, &["completions", shell])?)?;
    }
    let listing = ["-C", &root().to_string_lossy(), "ls-files", "LICENSE", "README.md", "docs", "examples"];
    for file in output_of("git".as_ref(), &listing)?.lines() {
        fs::copy(root().join(file), place(&format!("share/doc/terrace/{file}"))?)?;
    }

    let folder = flags.out.clone().unwrap_or_else(|| crate::target_folder().join("dist"));
    fs::create_dir_all(&folder)?;
    let archive = std::path::absolute(folder.join(format!("{name}.tar.gz")))?;
    let mut pack = Command::new("tar");
    pack.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--file"]).arg(&archive).arg(&name);
    ensure!(pack.current_dir(stage.path()).status()?.success(), "tar failed");
    println!("{} (the binary has {:.1} MB)", archive.display(), fs::metadata(binary)?.len() as f64 / 1e6);
    Ok(())
}
