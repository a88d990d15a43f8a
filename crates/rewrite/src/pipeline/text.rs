//! The text of `--pass-pipeline`.

use terrace_ir::{Context, Result, bail, ensure, suggestion};

use super::{ANY, Entry, Pipeline};
use crate::PassInfo;
use crate::pass::split_outside_brackets;

const MAX_NESTING: usize = 64;

/// The name that `text` starts with, and what the brackets after it hold.
fn bracketed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(['(', '{'])?);
    Some((name.trim(), rest.strip_prefix(open)?.strip_suffix(close)?))
}

impl Pipeline {
    /// Reads `builtin.module(func.func(cse, canonicalize{top-down=false}), symbol-dce)`.
    pub fn parse(context: &Context, passes: &[&'static PassInfo], text: &str) -> Result<Pipeline> {
        let Some((anchor, inside)) = bracketed(text.trim(), '(', ')') else {
            bail!("expected the pass pipeline to be wrapped in the op that it runs on, as in 'builtin.module(...)'")
        };
        Pipeline::nested(context, passes, anchor, inside, 0)
    }

    fn nested(
        context: &Context,
        passes: &[&'static PassInfo],
        anchor: &str,
        text: &str,
        depth: usize,
    ) -> Result<Pipeline> {
        ensure!(depth < MAX_NESTING, "the pass pipeline nests deeper than the limit of {MAX_NESTING}");
        ensure!(
            context.op(anchor).is_none_or(|kind| kind.owns_arena()),
            "passes cannot run on '{anchor}', which is not isolated from above"
        );
        let mut pipeline = Pipeline { anchor: anchor.to_owned(), steps: Vec::new() };
        for item in split_outside_brackets(text, |c| c == ',') {
            if let Some((anchor, inside)) = bracketed(item, '(', ')') {
                pipeline.steps.push(Entry::Nested(Pipeline::nested(context, passes, anchor, inside, depth + 1)?));
                continue;
            }
            let (name, options) = bracketed(item, '{', '}').unwrap_or((item, ""));
            ensure!(!name.contains(['(', ')', '{', '}']), "unbalanced brackets in the pass pipeline at '{item}'");
            let Some(info) = passes.iter().find(|info| info.name == name) else {
                bail!(
                    "'{name}' is not a pass that Terrace has{}",
                    suggestion(name, passes.iter().map(|info| info.name))
                )
            };
            if let Some(needed) = info.anchor.filter(|&needed| needed != anchor && anchor != ANY) {
                bail!("the pass '{name}' runs on '{needed}', not on '{anchor}'; nest it as '{needed}({name})'");
            }
            pipeline.add(context, info, options)?;
        }
        Ok(pipeline)
    }
}
