//! The list of all that the library exports, read from its documentation.
//!
//! Most of it is declared in inner crates, where neither `missing_docs` nor a review can tell what is exported.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use walkdir::WalkDir;

use crate::generated;

/// Where a page goes on from an item's own members to the traits that it has.
const OTHER_SECTIONS: [&str; 5] =
    ["deref-methods", "trait-implementations", "synthetic-implementations", "foreign-impls", "implementors"];

pub fn run(flags: &generated::Flags) -> Result<()> {
    let folder = crate::target_folder().join("doc/terrace");
    let mut document = Command::new(env!("CARGO"));
    document.args(["doc", "--quiet", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings");
    ensure!(document.current_dir(crate::root()).status()?.success(), "cargo doc failed");
    let items = read_items(&folder)?;
    let undocumented: Vec<&str> = items.iter().filter(|item| !item.1).map(|item| item.0.as_str()).collect();
    ensure!(undocumented.is_empty(), "document these, or mark them #[doc(hidden)]:\n{}", undocumented.join("\n"));
    let list = items.into_iter().map(|(name, _)| name + "\n").collect();
    generated::settle(flags, "api", &[("crates/terrace/api.txt".into(), list)])
}

/// The path of each item and member, and whether it has a doc comment.
fn read_items(folder: &Path) -> Result<BTreeSet<(String, bool)>> {
    let member = Regex::new(
        r#"<(?:section|span) id="(?:method|tymethod|associatedconstant|associatedtype|structfield|variant)\.([A-Za-z_]\w*)""#,
    )?;
    let inner_type = Regex::new(r#"title="\w+ (terrace_\w+::[\w:]+)""#)?;
    let mut items = BTreeSet::new();
    for entry in WalkDir::new(folder) {
        let path = entry?.into_path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let [sort, name, "html"] = file.split('.').collect::<Vec<_>>()[..] else { continue };
        let page = std::fs::read_to_string(&path)?;
        if page.contains("http-equiv=\"refresh\"") {
            continue;
        }
        let module = path.parent().and_then(|parent| parent.strip_prefix(folder).ok()).context("a page is outside")?;
        let item = module.join(name).to_string_lossy().replace('/', "::") + if sort == "macro" { "!" } else { "" };
        items.insert((item.clone(), page.contains("top-doc")));
        // An alias has the members of its type, which is listed itself or is not ours.
        let ends = OTHER_SECTIONS.iter().filter_map(|section| page.find(&format!("<h2 id=\"{section}")));
        let own = if sort == "type" { "" } else { &page[..ends.min().unwrap_or(page.len())] };
        if let Some(found) = inner_type.captures(own) {
            bail!("{item} shows {}, which is not exported", &found[1]);
        }
        for (found, rest) in member.captures_iter(own).zip(member.split(own).skip(1)) {
            items.insert((format!("{item}::{}", &found[1]), rest.contains("class=\"docblock\"")));
        }
    }
    ensure!(items.iter().any(|item| item.0 == "Compiler::new"), "rustdoc's pages are not laid out as expected");
    Ok(items)
}
