//! Running commands. A pipeline fails if any command in it does.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use terrace_process::WorkFolder;

use super::script::RunLine;
use super::shell::{Command, Pipeline, Redirection};
use super::word::{Paths, Word};
use super::{Settings, Status, builtins};

/// How much of a failed command's output is shown.
const SHOWN_BYTES: u64 = 1 << 16;

/// A status, and the text that explains it.
pub(super) type Failure = (Status, String);

type Environment = BTreeMap<OsString, OsString>;

/// The state that the commands of one test share.
pub(super) struct Shell<'a> {
    settings: &'a Settings,
    test: PathBuf,
    scratch: WorkFolder,
    directory: PathBuf,
    environment: Environment,
    deadline: Option<Instant>,
}

enum Work {
    Process(Child),
    Builtin(JoinHandle<builtins::Ending>),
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
        let scratch = WorkFolder::new(&std::env::temp_dir(), "terrace-test")?;
        let (directory, deadline) = (scratch.path().to_owned(), Instant::now().checked_add(settings.time_limit));
        Ok(Shell {
            settings,
            test: std::path::absolute(test)?,
            scratch,
            directory,
            environment: std::env::vars_os().collect(),
            deadline,
        })
    }

    fn expand(&self, word: &Word) -> io::Result<Vec<OsString>> {
        word.expand(&Paths { test: &self.test, scratch: self.scratch.path(), current: &self.directory })
            .map_err(io::Error::other)
    }

    /// Runs a parsed line. With `output`, what it prints goes there instead of into the log.
    pub fn run(&mut self, line: &RunLine, pipelines: &[Pipeline], output: Option<&File>) -> Result<(), Failure> {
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
                terrace_process::stop_tree(&mut child);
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
            jobs.push(self.start(command, streams, pipeline.commands.len() > 1)?);
        }
        Ok(())
    }

    fn redirect(&self, redirection: &Redirection, streams: &mut [File; 3]) -> io::Result<()> {
        let open = |word: &Word, options: &std::fs::OpenOptions| {
            let [path] = &self.expand(word)?[..] else {
                return Err(io::Error::other(format!("'{}' matches several files", word.text)));
            };
            // These name the command's streams, not the runner's.
            if let Some(stream) = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|name| path == name) {
                return streams[stream].try_clone();
            }
            let path = self.directory.join(path);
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

    fn start(&mut self, command: &Command, mut streams: [File; 3], is_piped: bool) -> io::Result<Job> {
        let mut expanded = Vec::new();
        for word in &command.words {
            expanded.extend(self.expand(word)?);
        }
        for redirection in &command.redirections {
            self.redirect(redirection, &mut streams)?;
        }
        let mut job = Job { name: String::new(), work: Work::Done, negations: 0, must_crash: false };
        let (mut words, mut environment) = (&expanded[..], self.environment.clone());
        // `not` and `env` only change how the command after them runs.
        let (program, mut arguments) = loop {
            let Some((program, mut rest)) = words.split_first() else {
                return Err(io::Error::other("'not' needs a command after it"));
            };
            match program.to_str() {
                Some("not" | "!") => {
                    job.negations += 1;
                    if let [flag, command @ ..] = rest
                        && flag == "--crash"
                    {
                        if job.negations > 1 {
                            return Err(io::Error::other("'not --crash' cannot follow another 'not'"));
                        }
                        (job.must_crash, rest) = (true, command);
                    }
                }
                Some("env") => {
                    take_env_arguments(&mut rest, &mut environment)?;
                    if rest.is_empty() {
                        break (program, rest);
                    }
                }
                _ => break (program, rest),
            }
            words = rest;
        };
        job.name = program.to_string_lossy().into_owned();
        let start_builtin = |builtin, arguments, streams| {
            Work::Builtin(builtins::start(builtin, arguments, self.directory.clone(), streams))
        };
        match (job.name.as_str(), arguments) {
            (name @ ("cd" | "export" | "unset"), _) if is_piped || words.len() < expanded.len() => {
                return Err(io::Error::other(format!("'{name}' cannot be in a pipeline, or follow 'not' or 'env'")));
            }
            ("export", _) => {
                take_assignments(&mut arguments, &mut self.environment);
                if !arguments.is_empty() || words.len() == 1 {
                    return Err(io::Error::other("'export' takes only words of the form NAME=VALUE"));
                }
            }
            ("unset", names) => self.environment.retain(|name, _| !names.contains(name)),
            ("cd", [folder]) if self.directory.join(folder).is_dir() => self.directory.push(folder),
            ("cd", _) => return Err(io::Error::other("'cd' needs one folder that exists")),
            ("env", _) => {
                let lines = environment.into_iter().map(|(name, value)| [name, value].join("=".as_ref()));
                job.work = start_builtin(builtins::print_lines, lines.collect(), streams);
            }
            (name, _) => match builtins::find(name) {
                Some(builtin) => job.work = start_builtin(builtin, arguments.to_vec(), streams),
                None => job.work = Work::Process(self.spawn(program, arguments, &environment, streams)?),
            },
        }
        Ok(job)
    }

    fn spawn(
        &self,
        program: &OsString,
        arguments: &[OsString],
        environment: &Environment,
        streams: [File; 3],
    ) -> io::Result<Child> {
        let tool = self
            .settings
            .tools
            .iter()
            .find(|(name, _)| program == name.as_str())
            .map_or(std::slice::from_ref(program), |tool| &tool.1);
        let mut process = std::process::Command::new(&tool[0]);
        let [stdin, stdout, stderr] = streams;
        process.args(&tool[1..]).args(arguments).current_dir(&self.directory).env_clear().envs(environment);
        let spawned = terrace_process::spawn(process.stdin(stdin).stdout(stdout).stderr(stderr));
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
                Work::Builtin(thread) if thread.is_finished() => match thread.join() {
                    Ok(builtins::Ending::Succeeded) => Some((Some(0), None)),
                    Ok(builtins::Ending::Failed) => Some((Some(1), None)),
                    _ => return Err((Status::Unresolved, format!("'{}' does not take these arguments", job.name))),
                },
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

/// Takes assignments, `-u NAME` and `-i` off the front of `words`.
fn take_env_arguments(words: &mut &[OsString], environment: &mut Environment) -> io::Result<()> {
    loop {
        // As in lit, a flag may follow an assignment.
        take_assignments(words, environment);
        match *words {
            [flag, name, rest @ ..] if flag == "-u" => {
                environment.remove(name);
                *words = rest;
            }
            [flag, rest @ ..] if flag == "-i" => {
                environment.clear();
                *words = rest;
            }
            [flag, ..] if flag.as_bytes().starts_with(b"-") => {
                return Err(io::Error::other(format!("'env' takes only '-u NAME' and '-i', not '{}'", flag.display())));
            }
            _ => return Ok(()),
        }
    }
}

/// Takes each `NAME=value` off the front of `words`.
fn take_assignments(words: &mut &[OsString], environment: &mut Environment) {
    while let Some((first, rest)) = words.split_first() {
        let first = first.as_bytes();
        let Some(at @ 1..) = memchr::memchr(b'=', first).filter(|_| !first.starts_with(b"-")) else { return };
        environment.insert(OsStr::from_bytes(&first[..at]).into(), OsStr::from_bytes(&first[at + 1..]).into());
        *words = rest;
    }
}
