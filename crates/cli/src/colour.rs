//! Colour, on a terminal only.

use std::io::IsTerminal;

use terrace_ir::{Context, Diagnostic, Severity};

#[derive(Clone, Copy)]
pub enum Style {
    Bold,
    Red,
    Green,
    Magenta,
    Cyan,
}

impl Style {
    fn of(severity: Severity) -> Style {
        match severity {
            Severity::Error => Style::Red,
            Severity::Warning => Style::Magenta,
            Severity::Note | Severity::Remark => Style::Cyan,
        }
    }

    /// `text` in this style, if `stream` shows colour.
    pub fn paint(self, text: &str, stream: &impl IsTerminal) -> String {
        let code = match self {
            Style::Bold => "1",
            Style::Red => "1;31",
            Style::Green => "1;32",
            Style::Magenta => "1;35",
            Style::Cyan => "1;36",
        };
        if shows_colour(stream) { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

fn shows_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// `error:` and the like, for standard error.
pub fn label(severity: Severity) -> String {
    Style::of(severity).paint(&format!("{severity}:"), &std::io::stderr())
}

/// As [`Context::render`], for standard error.
pub fn render(context: &Context, diagnostic: &Diagnostic) -> String {
    let stream = std::io::stderr();
    if !shows_colour(&stream) {
        return context.render(diagnostic);
    }
    let Diagnostic { severity, message, related, .. } = diagnostic;
    let plain = context.render(&Diagnostic { related: Vec::new(), ..diagnostic.clone() });
    let Some((place, excerpt)) = plain.split_once(&format!("{severity}: {message}")) else {
        return context.render(diagnostic);
    };
    let [place, message] = [place, message].map(|text| Style::Bold.paint(text, &stream));
    let mut out = format!("{place}{} {message}", label(*severity));
    out += &match excerpt.strip_suffix("^\n") {
        Some(source) => format!("{source}{}\n", Style::Green.paint("^", &stream)),
        None => excerpt.to_owned(),
    };
    out.extend(related.iter().map(|related| render(context, related)));
    out
}
