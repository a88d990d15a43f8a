//! `terrace reference`: pages in Markdown, from the declarations of ops and passes.

use std::ffi::OsString;
use std::fmt::Write;

use clap::CommandFactory;
use terrace_ir::decl::{Arity, Constraint, Presence, ValueInfo};
use terrace_ir::{Context, Dialect, OpKind, Traits, suggestion};

use super::say;
use crate::{Outcome, Stop, args};
use terrace_driver::Registry;

const PASSES: &str = "passes";

/// Describes ops or passes, in Markdown, from their declarations
#[derive(clap::Parser)]
#[command(name = "terrace reference", version)]
pub(super) struct Flags {
    /// A dialect, an op, or `passes` [default: a list of the dialects]
    name: Option<String>,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let context = registry.context();
    let page = match flags.name.as_deref() {
        None => index(&context),
        Some(PASSES) => passes(registry),
        Some(name) => context.dialect(name).map(dialect).or_else(|| context.op(name).map(op)).ok_or_else(|| {
            let dialects = context.dialects().iter();
            let known = dialects.flat_map(|dialect| dialect.all_ops().map(OpKind::name).chain([dialect.name]));
            Stop::Message(format!("there is no dialect or op '{name}'{}", suggestion(name, known.chain([PASSES]))))
        })?,
    };
    say(page.trim_end())
}

fn index(context: &Context) -> String {
    let mut dialects = context.dialects().to_vec();
    dialects.sort_by_key(|dialect| dialect.name);
    let mut page = format!(
        "# Reference\n\n`terrace reference` writes these pages from the declarations of the ops and the \
         [passes]({PASSES}.md).\n\n| Dialect | Ops | Types | Attributes |\n| --- | --- | --- | --- |\n"
    );
    for dialect @ Dialect { name, types, attrs, .. } in dialects {
        _ = writeln!(
            page,
            "| [{name}]({name}.md) | {} | {} | {} |",
            dialect.all_ops().count(),
            types.len(),
            attrs.len()
        );
    }
    page
}

fn passes(registry: &Registry) -> String {
    let mut page = String::from("# Passes\n\nGive a pass its options as `--pass='name=value other=value'`.\n\n");
    for pass in registry.passes() {
        let anchor = pass.anchor.map(|anchor| format!(" It runs on `{anchor}`.")).unwrap_or_default();
        _ = writeln!(page, "## `--{}`\n\n{}.{anchor}\n", pass.name, pass.summary);
        let rows = pass.options.iter().map(|option| [code(option.name), code(option.default), option.help.to_owned()]);
        page += &table(["Option", "Default", "Meaning"], rows);
    }
    page
}

fn dialect(dialect: &Dialect) -> String {
    let name = dialect.name;
    let mut page = format!("# The `{name}` dialect\n\n");
    page += &listing("Types", dialect.types.iter().map(|def| format!("!{name}.{}", def.mnemonic)));
    page += &listing("Attributes", dialect.attrs.iter().map(|def| format!("#{name}.{}", def.mnemonic)));
    let mut kinds: Vec<OpKind> = dialect.all_ops().collect();
    kinds.sort_by_key(|kind| kind.name());
    page.extend(kinds.into_iter().map(op));
    page
}

fn op(kind: OpKind) -> String {
    let mut section = format!("## `{kind}`\n\n");
    for paragraph in kind.doc.split("\n\n").filter(|paragraph| !paragraph.is_empty()) {
        section += &if paragraph.starts_with("    ") {
            let lines: Vec<_> = paragraph.lines().map(|line| line.strip_prefix("    ").unwrap_or(line)).collect();
            format!("```mlir\n{}\n```\n\n", lines.join("\n"))
        } else {
            // Links to Rust's items lead nowhere here.
            paragraph.replace("[`", "`").replace("`]", "`") + "\n\n"
        };
    }
    section += &table(["Field", "Is", "Accepts"], fields(kind));
    let implied = if kind.has(Traits::Pure) { Traits::Pure } else { Traits::empty() };
    let traits = kind.traits.difference(implied).iter_names().map(|(name, _)| name);
    section += &listing("Traits", kind.has(Traits::Pure).then_some("Pure").into_iter().chain(traits).map(String::from));
    section + &listing("Parents", kind.parents.iter().map(|parent| parent().to_string()))
}

fn fields(kind: OpKind) -> impl Iterator<Item = [String; 3]> {
    let sort = |sort: &str, arity| match arity {
        Arity::One => sort.to_owned(),
        Arity::Optional => format!("optional {sort}"),
        Arity::Many => format!("{sort}s"),
    };
    let value = move |what, info: &ValueInfo| [code(info.name), sort(what, info.arity), accepted(kind, info)];
    let props = kind.props.iter().map(|info| {
        let (presence, default) = match info.presence {
            Presence::Required => ("property", String::new()),
            Presence::Optional => ("optional property", String::new()),
            Presence::Filled(default) | Presence::Assumed(default) => {
                ("optional property", format!("; by default `{}`", default()))
            }
        };
        [code(info.name), presence.to_owned(), format!("{}{default}", info.spec.summary)]
    });
    (kind.operands.iter().map(move |info| value("operand", info)))
        .chain(props)
        .chain(kind.regions.iter().map(move |info| [code(info.name), sort("region", info.arity), String::new()]))
        .chain(kind.successors.iter().map(move |info| [code(info.name), sort("successor", info.arity), String::new()]))
        .chain(kind.results.iter().map(move |info| value("result", info)))
}

fn accepted(kind: OpKind, info: &ValueInfo) -> String {
    let mut values = kind.operands.iter().chain(kind.results);
    let first_alike = values.find(|other| info.variable.is_some() && other.variable == info.variable);
    match (first_alike.filter(|first| first.name != info.name), info.constraint) {
        (Some(first), _) => format!("the type of `{}`", first.name),
        (None, Constraint::Class(class)) => class.summary.to_owned(),
        (None, Constraint::Exactly(ty)) => format!("`{}`", ty()),
    }
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("`{text}`") }
}

/// A paragraph that lists `items`, if there are any.
fn listing(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.map(|item| code(&item)).collect();
    if items.is_empty() { String::new() } else { format!("{title}: {}.\n\n", items.join(", ")) }
}

/// A table, if there are any `rows`.
fn table(titles: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let rows: String =
        rows.map(|row| format!("| {} |\n", row.map(|cell| cell.replace('|', "\\|")).join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("| {} |\n| --- | --- | --- |\n{rows}\n", titles.join(" | ")) }
}
