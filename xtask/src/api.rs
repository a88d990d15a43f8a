//! The list of all that the library exports, with signatures, read from its documentation.
//!
//! Most of it is declared in inner crates, where neither `missing_docs` nor a review can tell what is exported. The
//! pages are the source because rustdoc writes JSON only on nightly Rust.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use walkdir::WalkDir;

use crate::generated;

/// Where a page goes on from an item's own members to the traits that it has.
const OTHER_SECTIONS: [&str; 5] =
    ["deref-methods", "trait-implementations", "synthetic-implementations", "foreign-impls", "implementors"];

/// An exported item, or a member of one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    path: String,
    signature: String,
    is_documented: bool,
}

pub fn run(flags: &generated::Flags) -> Result<()> {
    let folder = crate::target_folder().join("doc/terrace");
    let mut document = Command::new(env!("CARGO"));
    document.args(["doc", "--quiet", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings");
    ensure!(document.current_dir(crate::root()).status()?.success(), "cargo doc failed");
    let items = read_items(&folder)?;
    let undocumented: Vec<&str> =
        items.iter().filter(|item| !item.is_documented).map(|item| item.path.as_str()).collect();
    ensure!(undocumented.is_empty(), "document these, or mark them #[doc(hidden)]:\n{}", undocumented.join("\n"));
    let list = items.iter().map(|item| format!("{}  {}\n", item.path, item.signature)).collect();
    generated::settle(flags, "api", &[("crates/terrace/api.txt".into(), list)])
}

fn read_items(folder: &Path) -> Result<BTreeSet<Item>> {
    let member = Regex::new(
        r#"<(?:section|span) id="(?:method|tymethod|associatedconstant|associatedtype|structfield|variant)\.([A-Za-z_]\w*)""#,
    )?;
    let variant_field = Regex::new(r#"(?s)<span id="variant\.(\w+)\.field\.(\w+)".*?<code>(.*?)</code>"#)?;
    let declaration = Regex::new(r#"(?s)<pre class="rust item-decl">(.*?)</pre>"#)?;
    let header = Regex::new(r#"(?s)(?:class="code-header"|<code)>(.*?)</(?:h3|h4|code)>"#)?;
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
        let declared = declaration.captures(&page).with_context(|| format!("the page of {item} has no declaration"))?;
        let signature = without_members(sort, &plain_text(&declared[1]));
        items.insert(Item { path: item.clone(), signature, is_documented: page.contains("top-doc") });
        // An alias has the members of its type, which is listed itself or is not ours.
        let ends = OTHER_SECTIONS.iter().filter_map(|section| page.find(&format!("<h2 id=\"{section}")));
        let own = if sort == "type" { "" } else { &page[..ends.min().unwrap_or(page.len())] };
        if let Some(found) = inner_type.captures(own) {
            bail!("{item} shows {}, which is not exported", &found[1]);
        }
        for (found, rest) in member.captures_iter(own).zip(member.split(own).skip(1)) {
            let path = format!("{item}::{}", &found[1]);
            let signature = plain_text(&header.captures(rest).with_context(|| format!("{path} has no signature"))?[1]);
            items.insert(Item { path, signature, is_documented: rest.contains("class=\"docblock\"") });
        }
        for found in variant_field.captures_iter(own) {
            // The variant's own comment covers its fields.
            let path = format!("{item}::{}::{}", &found[1], &found[2]);
            items.insert(Item { path, signature: plain_text(&found[3]), is_documented: true });
        }
    }
    let is_known = |item: &Item| item.path == "Compiler::new" && item.signature == "pub fn new() -> Compiler";
    ensure!(items.iter().any(is_known), "rustdoc's pages are not laid out as expected");
    Ok(items)
}

/// The code in `html`, on one line however rustdoc has wrapped it.
fn plain_text(html: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^>]*>|ⓘ").expect("the pattern is valid"));
    let spaced = html.replace("<div", " <div").replace("</div>", "</div> ");
    let mut text = TAG.replace_all(&spaced, "").into_owned();
    for (entity, character) in [("&lt;", "<"), ("&gt;", ">"), ("&#39;", "'"), ("&quot;", "\""), ("&amp;", "&")] {
        text = text.replace(entity, character);
    }
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("( ", "(").replace(", )", ")").trim_end_matches([',', ';']).to_owned()
}

/// The `declaration` of an item without the members in its braces, which have lines of their own.
fn without_members(sort: &str, declaration: &str) -> String {
    match declaration.split_once('{') {
        Some((head, members)) if matches!(sort, "struct" | "enum" | "trait") => {
            let has_private_fields = members.contains("/* private fields */");
            format!("{}{}", head.trim_end_matches([' ', ',']), if has_private_fields { " { .. }" } else { "" })
        }
        _ => declaration.to_owned(),
    }
}
