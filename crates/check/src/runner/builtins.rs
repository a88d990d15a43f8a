//! The commands that come with LLVM or with lit, and so may not be on `PATH`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::thread::JoinHandle;

pub(super) struct Call {
    arguments: Vec<OsString>,
    directory: PathBuf,
    stdin: File,
    stdout: File,
}

pub(super) enum Ending {
    Succeeded,
    Failed,
    /// It does not understand its arguments, which `not` must not turn into success.
    Misused,
}

fn misuse(usage: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("usage: {usage}\n"))
}

pub(super) type Builtin = fn(Call) -> io::Result<()>;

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

pub(super) fn start(
    builtin: Builtin,
    arguments: Vec<OsString>,
    directory: PathBuf,
    [stdin, stdout, mut stderr]: [File; 3],
) -> JoinHandle<Ending> {
    std::thread::spawn(move || match builtin(Call { arguments, directory, stdin, stdout }) {
        // A reader that needs no input is no fault of the writer's.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = write!(stderr, "{error}");
            if error.kind() == io::ErrorKind::InvalidInput { Ending::Misused } else { Ending::Failed }
        }
        _ => Ending::Succeeded,
    })
}

/// `count N`: the input has exactly that many lines.
fn count(mut call: Call) -> io::Result<()> {
    let expected = match &call.arguments[..] {
        [count] => count.to_str().and_then(|count| count.parse::<usize>().ok()),
        _ => None,
    };
    let expected = expected.ok_or_else(|| misuse("count LINES"))?;
    let mut input = Vec::new();
    call.stdin.read_to_end(&mut input)?;
    let found = memchr::memchr_iter(b'\n', &input).count();
    if found == expected { Ok(()) } else { Err(io::Error::other(format!("expected {expected} lines, got {found}\n"))) }
}

/// Writes each argument on a line of its own.
pub(super) fn print_lines(mut call: Call) -> io::Result<()> {
    call.arguments.iter().try_for_each(|line| call.stdout.write_all(&[line.as_bytes(), b"\n"].concat()))
}

/// `echo [-neE] WORD...`
fn echo(mut call: Call) -> io::Result<()> {
    let is_flag = |word: &&OsString| matches!(word.as_bytes(), [b'-', letters @ ..] if !letters.is_empty() && letters.iter().all(|letter| b"neE".contains(letter)));
    let (flags, words) = call.arguments.split_at(call.arguments.iter().take_while(is_flag).count());
    let (flags, mut text) = (flags.join("".as_ref()).into_vec(), words.join(" ".as_ref()).into_vec());
    if flags.iter().rfind(|flag| b"eE".contains(flag)) == Some(&b'e') {
        text = unescape(&text)?;
    }
    if !flags.contains(&b'n') {
        text.push(b'\n');
    }
    call.stdout.write_all(&text)
}

/// `text` with the escapes of `echo -e` replaced.
fn unescape(mut text: &[u8]) -> io::Result<Vec<u8>> {
    const LETTERS: &[u8] = b"abefnrtv\\";
    const MEANINGS: &[u8] = b"\x07\x08\x1b\x0c\n\r\t\x0b\\";
    let number = |digits: &[u8], radix: u32, most: usize| {
        let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        values.fold((0, 0), |(value, length), digit| (value * radix + digit, length + 1))
    };
    let mut out = Vec::new();
    loop {
        let (byte, length) = match text {
            [] => return Ok(out),
            [b'\\', b'x', digits @ ..] if digits.first().is_some_and(u8::is_ascii_hexdigit) => {
                let (value, length) = number(digits, 16, 2);
                (value as u8, 2 + length)
            }
            [b'\\', first @ b'0'..=b'7', ..] => {
                let (value, length) = number(&text[1..], 8, if *first == b'0' { 4 } else { 3 });
                (value as u8, 1 + length)
            }
            [b'\\', b'c' | b'u' | b'U', ..] => return Err(misuse(r"echo -e, with no \c, \u or \U")),
            [b'\\', letter, ..] => memchr::memchr(*letter, LETTERS).map_or((b'\\', 1), |at| (MEANINGS[at], 2)),
            [byte, ..] => (*byte, 1),
        };
        out.push(byte);
        text = &text[length..];
    }
}

/// `split-file [--leading-lines] FILE FOLDER`: each line `//--- NAME` starts the file `FOLDER/NAME`.
fn split_file(mut call: Call) -> io::Result<()> {
    let fail = |message: String| io::Error::other(format!("split-file: {message}\n"));
    let (flags, paths): (Vec<_>, Vec<_>) =
        call.arguments.iter().partition(|word| word.len() > 1 && word.as_bytes().starts_with(b"-"));
    let is_known = |flag: &&OsString| {
        ["leading-lines", "no-leading-lines"].contains(&flag.to_string_lossy().trim_start_matches('-'))
    };
    let (&[input, folder], true) = (&paths[..], flags.iter().all(is_known)) else {
        return Err(misuse("split-file [--leading-lines] FILE FOLDER"));
    };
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
