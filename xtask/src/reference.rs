//! The reference of ops and passes, as `terrace reference` writes it.

use std::path::Path;

use anyhow::{Result, ensure};
use regex::Regex;

use crate::{generated, output_of};

const FOLDER: &str = "docs/reference";

pub fn run(flags: &generated::Flags, terrace: &Path) -> Result<()> {
    let index = output_of(terrace, &["reference"])?;
    let mut pages = vec![(Path::new(FOLDER).join("README.md"), index.clone())];
    for link in Regex::new(r"\]\(((\w+)\.md)\)")?.captures_iter(&index) {
        pages.push((Path::new(FOLDER).join(&link[1]), output_of(terrace, &["reference", &link[2]])?));
    }
    for entry in std::fs::read_dir(crate::root().join(FOLDER))? {
        let path = entry?.path();
        if !pages.iter().any(|(page, _)| path.ends_with(page)) {
            ensure!(!flags.check, "{} describes nothing; run `cargo xtask reference`", path.display());
            std::fs::remove_file(path)?;
        }
    }
    generated::settle(flags, "reference", &pages)
}
