//! `terrace-test.toml`, which applies to the tests in its folder and below.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

const FILE_NAME: &str = "terrace-test.toml";

#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    /// The extensions of test files.
    suffixes: Vec<String>,
    pub features: Vec<String>,
    /// Programs that are each a feature where they are installed.
    pub tools: Vec<String>,
    /// Features that hold where a command succeeds, such as libraries. They count as tools.
    probes: BTreeMap<String, Vec<String>>,
    /// The tools that may be missing even where tools are required.
    optional: Vec<String>,
    pub substitutions: BTreeMap<String, String>,
}

impl Default for Config {
    fn default() -> Config {
        let suffixes = ["mlir", "fir", "ll", "test"].map(String::from).into();
        Config {
            suffixes,
            features: Vec::new(),
            tools: Vec::new(),
            probes: BTreeMap::new(),
            optional: Vec::new(),
            substitutions: BTreeMap::new(),
        }
    }
}

impl Config {
    fn completed(mut self) -> Arc<Config> {
        let (system, triple) =
            if OS == "macos" { ("darwin", "apple-darwin".into()) } else { (OS, format!("unknown-{OS}-gnu")) };
        self.features.extend(["native".into(), format!("system-{system}"), format!("target={ARCH}-{triple}")]);
        self.features.extend(self.tools.iter().filter(|tool| which::which(tool).is_ok()).cloned());
        for (name, words) in &self.probes {
            let run = |(program, arguments)| terrace_process::output(Command::new(program).args(arguments)).ok();
            self.features
                .extend(words.split_first().and_then(run).filter(|ran| ran.status.success()).map(|_| name.clone()));
            self.tools.push(name.clone());
        }
        self.tools.retain(|tool| !self.optional.contains(tool));
        Arc::new(self)
    }

    pub fn has_test_suffix(&self, path: &Path) -> bool {
        self.suffixes.iter().any(|suffix| path.extension() == Some(suffix.trim_start_matches('.').as_ref()))
    }
}

/// The configuration of each folder seen so far.
#[derive(Default)]
pub(super) struct Cache(foldhash::HashMap<PathBuf, Arc<Config>>);

impl Cache {
    pub fn for_file(&mut self, path: &Path) -> Result<Arc<Config>, String> {
        let path = path.canonicalize().map_err(|error| format!("cannot read '{}': {error}", path.display()))?;
        self.for_folder(path.parent().unwrap_or(&path))
    }

    fn for_folder(&mut self, folder: &Path) -> Result<Arc<Config>, String> {
        if let Some(config) = self.0.get(folder) {
            return Ok(Arc::clone(config));
        }
        let file = folder.join(FILE_NAME);
        let config = match folder.parent() {
            _ if file.is_file() => toml::from_slice::<Config>(&super::read(&file)?)
                .map_err(|error| format!("{}: {error}", file.display()))?
                .completed(),
            Some(parent) => self.for_folder(parent)?,
            None => Config::default().completed(),
        };
        self.0.insert(folder.to_owned(), Arc::clone(&config));
        Ok(config)
    }
}
