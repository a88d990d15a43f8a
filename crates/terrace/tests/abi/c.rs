//! The library, in C.

use std::fmt::Write;

use crate::signature::{Scalar, Signature, Value};

/// An integer is converted as it stands, so that clang relies on the extension that it was promised.
const PRELUDE: &str = r#"
#include <emmintrin.h>
#include <stdint.h>
#include <stdio.h>
#define MAKE(T, low, high) ((union { uint64_t words[2]; T value; }){{low, high}}.value)
#define WORD(x, n) ({ long long words[2] = {0}; __builtin_memcpy(words, &x, sizeof x); words[n]; })
#define SHOW(word) printf("%lld\n", (long long)(word))
"#;

fn c_type(scalar: &Scalar) -> &'static str {
    scalar.c_type.expect("the signature is for C")
}

fn make(value: &Value, ty: &str) -> String {
    let make = |scalar: &Scalar| {
        format!("MAKE({}, {}u, {}u)", c_type(scalar), scalar.words[0], scalar.words.get(1).unwrap_or(&0))
    };
    match value {
        Value::Scalar(only) => make(only),
        _ => format!("({ty}){{{}}}", value.scalars().iter().map(make).collect::<Vec<_>>().join(", ")),
    }
}

fn show(value: &Value, name: &str) -> String {
    let mut text = String::new();
    for (member, scalar) in value.scalars().iter().enumerate() {
        let name = if matches!(value, Value::Scalar(_)) { name.to_owned() } else { format!("{name}.m{member}") };
        if scalar.width < 32 && scalar.ty != "f16" {
            _ = write!(text, "SHOW({name}); ");
            continue;
        }
        for word in 0..scalar.words.len() {
            _ = write!(text, "SHOW(WORD({name}, {word})); ");
        }
    }
    text
}

pub fn library(signatures: &[Signature]) -> String {
    let mut text = PRELUDE.to_owned();
    for Signature { seed, arguments, result, .. } in signatures {
        let (mut params, mut given, mut shown) = (Vec::new(), Vec::new(), String::new());
        for (index, argument) in arguments.iter().enumerate() {
            let mut ty = c_type(&argument.scalars()[0]).to_owned();
            if let Value::Copied(members) = argument {
                ty = format!("struct s{seed}_{index}");
                let member = |(number, member)| format!("{} m{number}; ", c_type(member));
                _ = writeln!(text, "{ty} {{ {} }};", members.iter().enumerate().map(member).collect::<String>());
            }
            params.push(format!("{ty} a{index}"));
            given.push(make(argument, &ty));
            shown += &show(argument, &format!("a{index}"));
        }
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let (ty, given) = (c_type(&result.scalars()[0]), given.join(", "));
        _ = writeln!(text, "{ty} library{seed}({params}) {{ {shown} return {}; }}", make(result, ty));
        _ = writeln!(text, "{ty} program{seed}({params});");
        _ = writeln!(
            text,
            "void call_program{seed}(void) {{ {ty} r = program{seed}({given}); {} }}",
            show(result, "r")
        );
    }
    text
}
