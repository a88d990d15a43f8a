//! Running commands. A pipeline fails if any command in it does.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::script::RunLine;
use super::shell::{self, Command, Pipeline, Redirection};
use super::{Settings, Status, builtins};

/// How much of a failed command's output is shown.
const SHOWN_BYTES: u64 = 1 << 16;

/// A status, and the text that explains it.
pub(super) type Failure = (Status, String);

/// The state that the commands of one test share.
pub(super) struct Shell<'a> {
    settings: &'a Settings,
    test: PathBuf,
    scratch: tempfile::TempDir,
    directory: PathBuf,
    /// Changes to the environment; `None` unsets.
    environment: BTreeMap<String, Option<String>>,
    deadline: Option<Instant>,
}

enum Work {
    Process(Child),
    Builtin(JoinHandle<bool>),
    Done,
}

/// A command that has started.
struct Job {
    name: String,
    work: Work,
    /// How many times `not` stands before it.
    negations: usize,
    /// `not --crash`.
    must_crash: bool,
}

impl Job {
    /// What is wrong with the way it ended, if anything.
    fn complaint(&self, code: Option<i32>, status: Option<ExitStatus>) -> Option<String> {
        let is_right = match code {
            None => self.must_crash,
            Some(code) => !self.must_crash && (code == 0) == self.negations.is_multiple_of(2),
        };
        let ending = status.map_or(format!("exit status: {}", code.unwrap_or(1)), |status| status.to_string());
        (!is_right).then(|| {
            format!("'{}' ended with {ending}{}", self.name, if self.negations > 0 { ", under 'not'" } else { "" })
        })
    }
}

impl<'a> Shell<'a> {
    pub fn new(test: &Path, settings: &'a Settings) -> io::Result<Shell<'a>> {
        let scratch = tempfile::Builder::new().prefix("terrace-test").tempdir()?;
        let (directory, deadline) = (scratch.path().to_owned(), Instant::now().checked_add(settings.time_limit));
        Ok(Shell {
            settings,
            test: std::path::absolute(test)?,
            scratch,
            directory,
            environment: BTreeMap::new(),
            deadline,
        })
    }

    /// Fills in paths. This comes after splitting into words, so that a path stays one word.
    fn expand(&self, word: &str) -> OsString {
        let folder = self.test.parent().unwrap_or(&self.test);
        let temporary = self.scratch.path().join(self.test.file_name().unwrap_or_default()).with_added_extension("tmp");
        let paths = [
            ("%%", Path::new("%")),
            ("%s", &self.test),
            ("%S", folder),
            ("%p", folder),
            ("%t", &temporary),
            ("%T", self.scratch.path()),
        ];
        let (mut expanded, mut rest) = (OsString::new(), word);
        while let Some(at) = rest.find('%') {
            let (name, path) =
                paths.into_iter().find(|(name, _)| rest[at..].starts_with(name)).unwrap_or(("%", Path::new("%")));
            expanded.push(&rest[..at]);
            expanded.push(path);
            rest = &rest[at + name.len()..];
        }
        expanded.push(rest);
        expanded
    }

    pub fn run(&mut self, line: &RunLine) -> Result<(), Failure> {
        let pipelines = shell::parse(&line.text)
            .map_err(|message| (Status::Unresolved, format!("RUN at line {}: {message}\n", line.number)))?;
        self.run_pipelines(line, &pipelines, None)
    }

    /// Runs a parsed line. With `output`, what it prints goes there instead of into the log.
    pub fn run_pipelines(
        &mut self,
        line: &RunLine,
        pipelines: &[Pipeline],
        output: Option<&File>,
    ) -> Result<(), Failure> {
        let explain = |message: &str| format!("RUN at line {}: {}\n{message}\n", line.number, line.text);
        let mut log = tempfile::tempfile().map_err(|error| (Status::Unresolved, explain(&error.to_string())))?;
        let mut outcome = Ok(());
        for pipeline in pipelines {
            if pipeline.condition.is_none_or(|wants_success| wants_success == outcome.is_ok()) {
                outcome = self.pipeline(pipeline, output.unwrap_or(&log), &log);
            }
            if outcome.as_ref().is_err_and(|failure: &Failure| failure.0 != Status::Failed) {
                break;
            }
        }
        outcome.map_err(|(status, message)| {
            let mut printed = Vec::new();
            _ = log.rewind().and_then(|()| log.take(SHOWN_BYTES).read_to_end(&mut printed));
            (status, explain(&format!("{}{message}", String::from_utf8_lossy(&printed))))
        })
    }

    fn pipeline(&mut self, pipeline: &Pipeline, output: &File, log: &File) -> Result<(), Failure> {
        let mut jobs = Vec::new();
        let outcome = self
            .start_all(pipeline, output, log, &mut jobs)
            .map_err(|error| (Status::Unresolved, error.to_string()))
            .and_then(|()| {
                let complaints = jobs.iter_mut().map(|job| self.wait(job)).collect::<Result<Vec<_>, _>>()?;
                let complaints: Vec<String> = complaints.into_iter().flatten().collect();
                if complaints.is_empty() { Ok(()) } else { Err((Status::Failed, complaints.join("\n"))) }
            });
        for job in jobs {
            if let Work::Process(mut child) = job.work {
                _ = child.kill().and_then(|()| child.wait());
            }
        }
        outcome
    }

    fn start_all(&mut self, pipeline: &Pipeline, output: &File, log: &File, jobs: &mut Vec<Job>) -> io::Result<()> {
        let mut input = File::open("/dev/null")?;
        for (index, command) in pipeline.commands.iter().enumerate() {
            let (reader, writer) = io::pipe()?;
            let is_last = index + 1 == pipeline.commands.len();
            let stdout = if is_last { output.try_clone()? } else { OwnedFd::from(writer).into() };
            let streams = [std::mem::replace(&mut input, OwnedFd::from(reader).into()), stdout, log.try_clone()?];
            jobs.push(self.start(command, streams)?);
        }
        Ok(())
    }

    fn redirect(&self, redirection: &Redirection, streams: &mut [File; 3]) -> io::Result<()> {
        let open = |path: &str, options: &std::fs::OpenOptions| {
            let path = self.directory.join(self.expand(path));
            options.open(&path).map_err(|error| io::Error::other(format!("cannot open '{}': {error}", path.display())))
        };
        match *redirection {
            Redirection::Input(ref path) => streams[0] = open(path, File::options().read(true))?,
            Redirection::Output { stream, ref path, append } => {
                streams[stream] = open(path, File::options().create(true).write(true).append(append).truncate(!append))?
            }
            Redirection::Copy { stream, of } => streams[stream] = streams[of].try_clone()?,
        }
        Ok(())
    }

    fn start(&mut self, command: &Command, mut streams: [File; 3]) -> io::Result<Job> {
        command.redirections.iter().try_for_each(|redirection| self.redirect(redirection, &mut streams))?;
        let expanded: Vec<OsString> = command.words.iter().map(|word| self.expand(word)).collect();
        let mut job = Job { name: String::new(), work: Work::Done, negations: 0, must_crash: false };
        let (mut words, mut environment) = (&expanded[..], self.environment.clone());
        // `not` and `env` only change how the command after them runs.
        let (program, arguments) = loop {
            let Some((program, mut rest)) = words.split_first() else {
                return Err(io::Error::other("'not' and 'env' need a command after them"));
            };
            match program.to_str() {
                Some("not") => {
                    job.negations += 1;
                    job.must_crash |=
                        rest.first().is_some_and(|flag| flag == "--crash") && rest.split_off_first().is_some();
                }
                Some("env") => take_assignments(&mut rest, &mut environment),
                _ => break (program, rest),
            }
            words = rest;
        };
        job.name = program.to_string_lossy().into_owned();
        match (job.name.as_str(), arguments) {
            ("export", mut assignments) => take_assignments(&mut assignments, &mut self.environment),
            ("cd", [folder]) if self.directory.join(folder).is_dir() => self.directory.push(folder),
            ("cd", _) => return Err(io::Error::other("'cd' needs one folder that exists")),
            (name, _) => match builtins::find(name) {
                Some(builtin) => {
                    job.work =
                        Work::Builtin(builtins::start(builtin, arguments.to_vec(), self.directory.clone(), streams))
                }
                None => job.work = Work::Process(self.spawn(program, arguments, &environment, streams)?),
            },
        }
        Ok(job)
    }

    fn spawn(
        &self,
        program: &OsString,
        arguments: &[OsString],
        environment: &BTreeMap<String, Option<String>>,
        streams: [File; 3],
    ) -> io::Result<Child> {
        let tool = self
            .settings
            .tools
            .iter()
            .find(|(name, _)| program == name.as_str())
            .map_or(std::slice::from_ref(program), |tool| &tool.1);
        let mut process = std::process::Command::new(&tool[0]);
        for (name, value) in environment {
            match value {
                Some(value) => process.env(name, value),
                None => process.env_remove(name),
            };
        }
        let [stdin, stdout, stderr] = streams;
        let spawned = process
            .args(&tool[1..])
            .args(arguments)
            .current_dir(&self.directory)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .spawn();
        spawned.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::other(format!("the tool '{}' was not found on PATH", program.display()))
            }
            _ => io::Error::other(format!("cannot run '{}': {error}", program.display())),
        })
    }

    /// Waits for `job`, and returns what is wrong with the way it ended.
    fn wait(&self, job: &mut Job) -> Result<Option<String>, Failure> {
        let start = Instant::now();
        loop {
            let ended = match std::mem::replace(&mut job.work, Work::Done) {
                Work::Done => Some((Some(0), None)),
                Work::Builtin(thread) if thread.is_finished() => {
                    Some((Some(i32::from(!thread.join().unwrap_or(false))), None))
                }
                Work::Process(mut child) => {
                    let status = child.try_wait().ok().flatten();
                    job.work = Work::Process(child);
                    status.map(|status| (status.code(), Some(status)))
                }
                running @ Work::Builtin(_) => {
                    job.work = running;
                    None
                }
            };
            if let Some((code, status)) = ended {
                return Ok(job.complaint(code, status));
            }
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err((
                    Status::TimedOut,
                    format!("'{}' was stopped at the time limit of {:?}", job.name, self.settings.time_limit),
                ));
            }
            std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(20)));
        }
    }
}

/// Takes `NAME=value` and `-u NAME` off the front of `words`.
fn take_assignments(words: &mut &[OsString], environment: &mut BTreeMap<String, Option<String>>) {
    while let Some((first, rest)) = words.split_first() {
        let (name, value, rest) = match (first.to_string_lossy().split_once('='), rest) {
            (Some((name, value)), _) => (name.to_owned(), Some(value.to_owned()), rest),
            (None, [name, rest @ ..]) if first == "-u" => (name.to_string_lossy().into_owned(), None, rest),
            _ => return,
        };
        environment.insert(name, value);
        *words = rest;
    }
}
