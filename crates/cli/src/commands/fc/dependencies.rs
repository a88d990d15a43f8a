//! `-MD`: a rule for make that lists the files which a source includes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use terrace_exec::Sources;

use crate::Outcome;
use crate::output::{Output, refuse_to_replace_source};

#[derive(Default)]
pub struct Dependencies {
    pub are_wanted: bool,
    file: Option<PathBuf>,
    /// As make reads them.
    targets: Vec<Vec<u8>>,
    /// Whether each included file gets an empty rule, so that make survives its removal.
    has_phony_rules: bool,
}

fn quoted(path: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b' ' | b'\t' | b'#' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    text
}

impl Dependencies {
    /// Whether `flag` is about them.
    pub fn take(&mut self, flag: &str, rest: &mut impl Iterator<Item = OsString>) -> Result<bool, String> {
        let mut value = || rest.next().ok_or_else(|| format!("'{flag}' needs a value"));
        match flag {
            "-MD" | "-MMD" => self.are_wanted = true,
            "-MP" => self.has_phony_rules = true,
            "-MF" => self.file = Some(value()?.into()),
            "-MT" => self.targets.push(value()?.as_bytes().to_vec()),
            "-MQ" => self.targets.push(quoted(value()?.as_ref())),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Writes the rule for `object`, if one is wanted. Files are searched for in `folders`.
    pub fn write(&self, source: &Path, folders: &[PathBuf], object: &Path) -> Outcome {
        if !self.are_wanted {
            return Ok(());
        }
        let files: Vec<Vec<u8>> = Sources::read(&[source], folders).files().map(|file| quoted(file)).collect();
        let targets = if self.targets.is_empty() { quoted(object) } else { self.targets.join(&b' ') };
        let mut text = [&targets[..], b": ", &files.join(&b' '), b"\n"].concat();
        for file in files.iter().skip(1).filter(|_| self.has_phony_rules) {
            text.extend([&file[..], b":\n"].concat());
        }
        let path = self.file.clone().unwrap_or_else(|| object.with_extension("d"));
        refuse_to_replace_source(&path)?;
        let mut output = Output::open(&path)?;
        output.write(|out| out.write_all(&text))?;
        output.commit()
    }
}
