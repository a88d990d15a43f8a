//! Checking a text against the `CHECK` lines of a file, with the verdicts of LLVM 22's FileCheck.

mod directives;
mod matching;
mod numeric;
mod pattern;
mod regex;
mod report;
mod text;
mod variables;

pub use report::Dump;
pub use text::Text;

/// FileCheck's flags.
#[derive(Clone, Default)]
pub struct Options {
    /// `CHECK` if empty.
    pub check_prefixes: Vec<String>,
    /// `COM` and `RUN` if empty.
    pub comment_prefixes: Vec<String>,
    pub implicit_check_not: Vec<String>,
    /// Each `NAME=VALUE` or `#FORMAT,NAME=EXPRESSION`.
    pub definitions: Vec<String>,
    pub allow_unused_prefixes: bool,
    pub allow_empty: bool,
    pub allow_dag_overlap: bool,
    pub enable_var_scope: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
    pub dump: Dump,
    /// How many lines of input to show on each side of a failure.
    pub context_lines: usize,
}

/// The outcome, numbered as the exit status is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verdict {
    Pass = 0,
    Fail = 1,
    /// The flags or the check file are malformed, or the input is empty.
    Invalid = 2,
}

/// The directives of a check file.
pub struct Checks {
    file: Text,
    options: Options,
    steps: Vec<directives::Step>,
    implicit_nots: Vec<directives::Directive>,
    variables: variables::Variables,
}

impl Checks {
    /// The error is a message for a verdict of [`Verdict::Invalid`].
    pub fn parse(file: Text, options: Options) -> Result<Checks, String> {
        let file = file.canonical(options.strict_whitespace);
        let mut reader = pattern::Reader::new(&options);
        let variables = variables::Variables::from_definitions(&options.definitions, &mut reader)?;
        let (steps, implicit_nots) = directives::read(&file, &options, &mut reader)?;
        Ok(Checks { file, options, steps, implicit_nots, variables })
    }

    /// The verdict on `input`, and what there is to say about it.
    pub fn check(&self, input: Text) -> (Verdict, String) {
        if input.bytes.is_empty() && !self.options.allow_empty {
            return (
                Verdict::Invalid,
                format!("error: '{}' is empty; pass --allow-empty if that is intended\n", input.name),
            );
        }
        let input = input.canonical(self.options.strict_whitespace);
        let outcome = matching::run(self, &input.bytes);
        (
            if outcome.failures.is_empty() { Verdict::Pass } else { Verdict::Fail },
            report::describe(self, &input, &outcome),
        )
    }
}
