//! Telling how tests went: as they run, in sum, and as JUnit XML.

use std::collections::BTreeMap;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::shell::quoted;
use super::{Report, Status};

impl Status {
    /// As lit spells it.
    fn code(self) -> &'static str {
        match self {
            Status::Passed => "PASS",
            Status::Skipped => "UNSUPPORTED",
            Status::FailedAsExpected => "XFAIL",
            Status::Failed => "FAIL",
            Status::PassedUnexpectedly => "XPASS",
            Status::TimedOut => "TIMEOUT",
            Status::Unresolved => "UNRESOLVED",
        }
    }
}

/// Prints each test that fails or is skipped, under a progress bar if standard error is a terminal.
pub struct Progress {
    bar: ProgressBar,
    /// The command that, followed by a path, runs that test again.
    repeat: String,
    verbose: bool,
}

impl Progress {
    /// With `verbose`, tests that pass are listed too.
    pub fn new(tests: usize, repeat: &[String], verbose: bool) -> Progress {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {wide_msg}").expect("a valid template");
        let repeat = repeat.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        Progress {
            bar: ProgressBar::new(tests as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear),
            repeat,
            verbose,
        }
    }

    pub(super) fn record(&self, report: &Report) {
        let (code, path, detail) = (report.status.code(), report.path.display().to_string(), &report.detail);
        let text = match report.status {
            status if status.is_failure() => {
                format!("{code}: {path}\n{detail}To repeat: {} {}\n\n", self.repeat, quoted(&path))
            }
            Status::Skipped => format!("{code}: {path} ({detail})\n"),
            _ if self.verbose => format!("{code}: {path}\n"),
            _ => String::new(),
        };
        if !report.warnings.is_empty() && report.status != Status::Skipped {
            _ = self.bar.suspend(|| io::stderr().write_all(report.warnings.as_bytes()));
        }
        if !text.is_empty() {
            _ = self.bar.suspend(|| io::stdout().write_all(text.as_bytes()));
        }
        self.bar.set_message(path);
        self.bar.inc(1);
    }
}

/// The tests that failed, and then `N passed, N failed, N skipped`.
pub fn summary(reports: &[Report]) -> String {
    let failures: Vec<String> = reports
        .iter()
        .filter(|report| report.status.is_failure())
        .map(|report| format!("{}: {}\n", report.status.code(), report.path.display()))
        .collect();
    let skipped = reports.iter().filter(|report| report.status == Status::Skipped).count();
    format!(
        "{}{} passed, {} failed, {skipped} skipped\n",
        failures.concat(),
        reports.len() - failures.len() - skipped,
        failures.len()
    )
}

/// XML cannot hold most control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(|c: char| (c.is_control() && !"\n\t".contains(c)) || "\u{FFFE}\u{FFFF}".contains(c), "\u{FFFD}")
}

/// A suite for each folder.
pub fn junit(reports: &[Report], out: &mut dyn Write) -> io::Result<()> {
    let mut suites: BTreeMap<String, Vec<&Report>> = BTreeMap::new();
    for report in reports {
        suites
            .entry(printable(&report.path.parent().unwrap_or(&report.path).to_string_lossy()))
            .or_default()
            .push(report);
    }
    let mut xml = quick_xml::Writer::new_with_indent(&mut *out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        for (suite, reports) in &suites {
            let count =
                |test: fn(Status) -> bool| reports.iter().filter(|report| test(report.status)).count().to_string();
            let counts = [
                ("tests", count(|_| true)),
                ("failures", count(Status::is_failure)),
                ("skipped", count(|status| status == Status::Skipped)),
            ];
            let element = xml.create_element("testsuite").with_attribute(("name", suite.as_str()));
            let element = element.with_attributes(counts.iter().map(|(name, count)| (*name, count.as_str())));
            element.write_inner_content(|xml| reports.iter().try_for_each(|report| test_case(xml, suite, report)))?;
        }
        Ok(())
    })?;
    writeln!(out)
}

fn test_case(xml: &mut quick_xml::Writer<impl Write>, suite: &str, report: &Report) -> io::Result<()> {
    let (name, time) = (
        printable(&report.path.file_name().unwrap_or_default().to_string_lossy()),
        format!("{:.3}", report.time.as_secs_f64()),
    );
    let case = xml.create_element("testcase").with_attributes([("classname", suite), ("name", &name), ("time", &time)]);
    let tag = match report.status {
        Status::Skipped => "skipped",
        status if status.is_failure() => "failure",
        _ => return case.write_empty().map(drop),
    };
    let detail = printable(&report.detail);
    let inside = |xml: &mut quick_xml::Writer<_>| {
        xml.create_element(tag)
            .with_attribute(("message", report.status.code()))
            .write_text_content(BytesText::new(&detail))
            .map(drop)
    };
    case.write_inner_content(inside).map(drop)
}
