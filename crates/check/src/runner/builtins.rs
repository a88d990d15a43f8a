//! The commands that come with LLVM or with lit, and so may not be on `PATH`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::thread::JoinHandle;

pub(super) struct Call {
    arguments: Vec<OsString>,
    directory: PathBuf,
    stdin: File,
    stdout: File,
}

type Builtin = fn(Call) -> io::Result<()>;

pub(super) fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        ":" | "true" => |_| Ok(()),
        "false" => |_| Err(io::Error::other("")),
        "count" => count,
        "echo" => echo,
        "split-file" => split_file,
        _ => return None,
    })
}

/// The thread returns whether the command succeeded.
pub(super) fn start(
    builtin: Builtin,
    arguments: Vec<OsString>,
    directory: PathBuf,
    [stdin, stdout, mut stderr]: [File; 3],
) -> JoinHandle<bool> {
    std::thread::spawn(move || match builtin(Call { arguments, directory, stdin, stdout }) {
        // A reader that needs no input is no fault of the writer's.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = write!(stderr, "{error}");
            false
        }
        _ => true,
    })
}

/// `count N`: the input has exactly that many lines.
fn count(mut call: Call) -> io::Result<()> {
    let expected = call
        .arguments
        .first()
        .and_then(|count| count.to_str()?.parse::<usize>().ok())
        .ok_or(io::Error::other("usage: count LINES\n"))?;
    let mut input = Vec::new();
    call.stdin.read_to_end(&mut input)?;
    let found = memchr::memchr_iter(b'\n', &input).count();
    if found == expected { Ok(()) } else { Err(io::Error::other(format!("expected {expected} lines, got {found}\n"))) }
}

/// `echo [-n] [-e] WORD...`
fn echo(mut call: Call) -> io::Result<()> {
    let (flags, words) =
        call.arguments.split_at(call.arguments.iter().take_while(|&word| word == "-n" || word == "-e").count());
    let mut text = words.join(" ".as_ref()).to_string_lossy().into_owned();
    if flags.iter().any(|flag| flag == "-e") {
        let unescaped = |part: &str| part.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\r", "\r");
        text = text.split(r"\\").map(unescaped).collect::<Vec<_>>().join(r"\");
    }
    write!(call.stdout, "{text}{}", if flags.iter().any(|flag| flag == "-n") { "" } else { "\n" })
}

/// `split-file [--leading-lines] FILE FOLDER`: each line `//--- NAME` starts the file `FOLDER/NAME`.
fn split_file(mut call: Call) -> io::Result<()> {
    let fail = |message: String| io::Error::other(format!("split-file: {message}\n"));
    let (flags, paths): (Vec<_>, Vec<_>) =
        call.arguments.iter().partition(|word| word.to_string_lossy().ends_with("leading-lines"));
    let [input, folder] = paths[..] else { return Err(fail("expected a file and a folder".into())) };
    let keeps_line_numbers = flags.last().is_some_and(|flag| !flag.to_string_lossy().contains("no-"));
    let mut text = Vec::new();
    if input == "-" {
        call.stdin.read_to_end(&mut text)
    } else {
        File::open(call.directory.join(input))?.read_to_end(&mut text)
    }?;
    let mut parts: Vec<(String, Vec<u8>)> = Vec::new();
    for (index, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
        let Some(name) = line.strip_prefix(b"//--- ").or_else(|| line.get(1..)?.strip_prefix(b"--- ")) else {
            parts.last_mut().into_iter().for_each(|part| part.1.extend(line));
            continue;
        };
        let name = String::from_utf8_lossy(name).trim().to_owned();
        let stays_inside = Path::new(&name)
            .components()
            .all(|component| matches!(component, Component::Normal(_) | Component::CurDir));
        if name.is_empty() || !stays_inside || parts.iter().any(|part| part.0 == name) {
            return Err(fail(format!("line {}: '{name}' is empty, repeated or outside the folder", index + 1)));
        }
        parts.push((name, vec![b'\n'; if keeps_line_numbers { index + 1 } else { 0 }]));
    }
    if parts.is_empty() {
        return Err(fail("no part separator was found".into()));
    }
    for (name, contents) in parts {
        let path = call.directory.join(folder).join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents)?;
    }
    Ok(())
}
