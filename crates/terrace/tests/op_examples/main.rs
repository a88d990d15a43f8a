//! Every op's doc comment has an example, which must verify and survive printing in both forms.

mod mutants;

use terrace_driver::Registry;
use terrace_ir::{OpKind, PrintOptions, Source};

/// Parses, verifies and prints `text`.
fn reprint(text: &str, generic: bool) -> Result<String, String> {
    let mut context = Registry::default().context();
    context.allow_unregistered = true;
    let checked = terrace_ir::parse(&context, &Source::new("example", text))
        .and_then(|ir| terrace_ir::verify(&context, &ir).map(|()| ir));
    let ir = checked.map_err(|error| context.render(&error))?;
    Ok(terrace_ir::print_to_string(&context, &ir, PrintOptions { generic, ..PrintOptions::default() }))
}

/// `example` after a definition of each value that it takes for granted, as the errors reveal them.
fn with_definitions(example: &str) -> Result<String, String> {
    let undeclared = regex::Regex::new("undeclared SSA value name '(%[^']+)'").unwrap();
    let wanted = regex::Regex::new("prior uses: '(.*)' vs '!to.find'").unwrap();
    let mut text = example.to_owned();
    loop {
        let Err(error) = reprint(&text, false) else { return Ok(text) };
        text = match (undeclared.captures(&error), wanted.captures(&error)) {
            (Some(name), _) => format!("{} = \"given.value\"() : () -> (!to.find)\n{text}", &name[1]),
            (_, Some(ty)) => text.replace("!to.find", &ty[1]),
            _ => return Err(error),
        };
    }
}

fn example(kind: OpKind) -> String {
    kind.doc.lines().filter_map(|line| line.strip_prefix("    ")).flat_map(|line| [line, "\n"]).collect()
}

fn all_ops() -> Vec<OpKind> {
    Registry::default().context().dialects().iter().flat_map(|dialect| dialect.all_ops()).collect()
}

fn check(kind: OpKind) -> Result<(), String> {
    let example = example(kind);
    let text = with_definitions(&example)?;
    let (custom, generic) = (reprint(&text, false)?, reprint(&text, true)?);
    if example.is_empty() || !generic.contains(&format!("\"{kind}\"")) {
        return Err("its doc comment has no example that uses it".into());
    }
    for (from, to) in [(&custom, &generic), (&generic, &custom)] {
        let reprinted = reprint(from, std::ptr::eq(to, &generic))?;
        if reprinted != *to {
            return Err(format!("expected\n{to}but got\n{reprinted}"));
        }
    }
    Ok(())
}

#[test]
fn every_example_round_trips() {
    let faults: Vec<String> =
        all_ops().into_iter().filter_map(|kind| Some(format!("{kind}: {}", check(kind).err()?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
