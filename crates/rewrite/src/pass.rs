//! Declaring a pass and its options.

use std::str::FromStr;

use terrace_ir::{Body, Context, Options, Result, Scope, bail, suggestion};

pub(crate) type Edit<'a> = Box<dyn Fn(&mut Body, Scope<'_>) -> Result + Send + Sync + 'a>;

/// A pass, ready to run on the root of a body.
pub struct Pass {
    work: Work,
    keeps_symbols: bool,
}

enum Work {
    Whole(Edit<'static>),
    EachBody(Box<dyn Prepare>),
}

/// Reads the op that a pass runs on, and gives the edit for each body in it.
trait Prepare: Send + Sync {
    fn prepare(&self, ir: &Body, scope: Scope<'_>) -> Edit<'_>;
}

impl<S, P, E> Prepare for (P, E)
where
    S: Send + Sync + 'static,
    P: Fn(&Body, Scope<'_>) -> S + Send + Sync,
    E: Fn(&mut Body, Scope<'_>, &S) -> Result + Send + Sync,
{
    fn prepare(&self, ir: &Body, scope: Scope<'_>) -> Edit<'_> {
        let shared = self.0(ir, scope);
        Box::new(move |ir, scope| self.1(ir, scope, &shared))
    }
}

/// A pass that runs `edit` on each function in parallel, and then on the module around them.
pub fn on_each_body(edit: impl Fn(&mut Body, Scope<'_>) -> Result + Send + Sync + 'static) -> Pass {
    on_each_body_with(|_, _| (), move |ir, scope, ()| edit(ir, scope))
}

/// As [`on_each_body`]; `edit` also gets what `read` makes of the module's own attributes.
pub fn on_each_body_with<S: Send + Sync + 'static>(
    read: impl Fn(&Body, Scope<'_>) -> S + Send + Sync + 'static,
    edit: impl Fn(&mut Body, Scope<'_>, &S) -> Result + Send + Sync + 'static,
) -> Pass {
    Pass { work: Work::EachBody(Box::new((read, edit))), keeps_symbols: false }
}

impl Pass {
    /// A pass that gets the whole module.
    pub fn new(edit: impl Fn(&mut Body, Scope<'_>) -> Result + Send + Sync + 'static) -> Pass {
        Pass { work: Work::Whole(Box::new(edit)), keeps_symbols: false }
    }

    /// Promises that it adds, removes and changes no symbol. The next pass may then take each function as soon as
    /// this one is done with it, while it is in the cache.
    #[doc(hidden)]
    #[must_use]
    pub fn keeping_symbols(self) -> Pass {
        Pass { keeps_symbols: true, ..self }
    }

    /// The same pass, with `options` in its scope.
    #[doc(hidden)]
    #[must_use]
    pub fn under(self, options: Options) -> Pass {
        Pass::new(move |ir, scope| self.run(ir, scope.with_options(&options)))
    }

    pub(crate) fn is_on_each_body(&self) -> bool {
        matches!(self.work, Work::EachBody(_))
    }

    /// Whether `next` may run in the same sweep over the functions.
    pub(crate) fn shares_sweep_with(&self, next: &Pass) -> bool {
        self.keeps_symbols && self.is_on_each_body() && next.is_on_each_body()
    }

    /// The edit for each body in `ir`, if that is how it works.
    pub(crate) fn prepare(&self, ir: &Body, scope: Scope<'_>) -> Option<Edit<'_>> {
        if let Work::EachBody(work) = &self.work { Some(work.prepare(ir, scope)) } else { None }
    }

    #[doc(hidden)]
    pub fn run(&self, ir: &mut Body, scope: Scope<'_>) -> Result {
        match &self.work {
            Work::Whole(edit) => edit(ir, scope),
            Work::EachBody(work) => ir.edit_each_body(scope, &work.prepare(ir, scope)),
        }
    }
}

/// A pass by name. Write `PassInfo::new(...)`, or `PassInfo { options: ..., ..PassInfo::new(...) }`, in a static.
pub struct PassInfo {
    /// The flag, without its dashes.
    pub name: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// The op that it must run on, if any.
    pub anchor: Option<&'static str>,
    /// The options that it takes.
    pub options: &'static [PassOption],
    /// Makes the pass from the options of one use.
    pub create: fn(&PassOptions, &Context) -> Result<Pass>,
}

impl PassInfo {
    /// A pass with no options, which runs on any op.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        create: fn(&PassOptions, &Context) -> Result<Pass>,
    ) -> PassInfo {
        PassInfo { name, summary, anchor: None, options: &[], create }
    }
}

/// An option that a pass takes, as `--pass='name=value'`.
pub struct PassOption {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub default: &'static str,
    #[doc(hidden)]
    pub help: &'static str,
}

impl PassOption {
    /// An option with its default, and a line for `--help`.
    pub const fn new(name: &'static str, default: &'static str, help: &'static str) -> PassOption {
        PassOption { name, default, help }
    }
}

/// The options given to one use of a pass.
pub struct PassOptions {
    pass: &'static PassInfo,
    given: Vec<(String, String)>,
}

/// Splits `text` at each `is_separator` outside quotes and brackets.
pub(crate) fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0_usize, None);
    let splits = move |c: char| {
        match c {
            _ if quote.is_some() => quote = quote.filter(|&open| open != c),
            '"' | '\'' => quote = Some(c),
            '{' | '(' => depth += 1,
            '}' | ')' => depth = depth.saturating_sub(1),
            _ => return depth == 0 && is_separator(c),
        }
        false
    };
    text.split(splits).map(str::trim).filter(|part| !part.is_empty())
}

fn unquoted(text: &str) -> &str {
    [('"', '"'), ('\'', '\''), ('{', '}')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .unwrap_or(text)
}

impl PassOptions {
    /// Reads `name=value name2 name3={a,b}`.
    pub(crate) fn parse(pass: &'static PassInfo, text: &str) -> Result<PassOptions> {
        let mut given = Vec::new();
        for item in split_outside_brackets(text, char::is_whitespace) {
            let (name, value) = item.split_once('=').unwrap_or((item, "true"));
            let names = || pass.options.iter().map(|option| option.name);
            if !names().any(|known| known == name) {
                bail!("the pass '{}' has no option '{name}'{}", pass.name, suggestion(name, names()));
            }
            given.push((name.to_owned(), unquoted(value).to_owned()));
        }
        Ok(PassOptions { pass, given })
    }

    pub(crate) fn pass_name(&self) -> &'static str {
        self.pass.name
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.pass.options.iter().any(|option| option.name == name)
    }

    /// The option as given, or its default.
    pub fn text(&self, name: &str) -> &str {
        let given = self.given.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
        given.unwrap_or_else(|| {
            self.pass.options.iter().find(|option| option.name == name).expect("the pass declares the option").default
        })
    }

    fn invalid<T>(&self, name: &str, expected: &str) -> Result<T> {
        bail!("the option '{name}' of '{}' must be {expected}, not '{}'", self.pass.name, self.text(name))
    }

    /// The option as true or false.
    pub fn flag(&self, name: &str) -> Result<bool> {
        match self.text(name) {
            "true" | "True" | "TRUE" | "1" => Ok(true),
            "false" | "False" | "FALSE" | "0" => Ok(false),
            _ => self.invalid(name, "true or false"),
        }
    }

    /// The option as a number.
    pub fn number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.text(name).parse().or_else(|_| self.invalid(name, "a number in range"))
    }

    /// What `choices` pairs with the option's text.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|choice| choice.0 == self.text(name));
        found.map_or_else(
            || self.invalid(name, &choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ")),
            |choice| Ok(choice.1),
        )
    }

    /// The items between commas.
    pub fn list(&self, name: &str) -> Vec<&str> {
        split_outside_brackets(self.text(name), |c| c == ',').map(unquoted).collect()
    }
}
