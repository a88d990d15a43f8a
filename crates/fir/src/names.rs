//! Flang's unique names, and the names that the linker sees.
//!
//! A unique name is `_Q` and then parts that each start with a capital: `M` a module, `F` a host procedure,
//! `P` a procedure, `E` a variable, `C` a COMMON block, `T` a derived type and `K` one of its kind parameters.

use terrace_ir::Name;

/// What an external procedure or a COMMON block is called outside FIR: `_QPsolve` is `solve_`.
pub fn external(name: Name, underscore: bool) -> Option<Name> {
    let bare = match name.as_str().strip_prefix("_Q")?.split_at_checked(1)? {
        ("C", "") => return Some(Name::new("__BLNK__")),
        ("P" | "C", bare) if !bare.contains(char::is_uppercase) => bare,
        _ => return None,
    };
    Some(Name::new(format!("{bare}{}", if underscore { "_" } else { "" })))
}

/// A unique name without its dots, which some assemblers refuse. `None` if it has none, or is
/// that of a derived type's own function.
pub fn for_assembly(name: Name) -> Option<Name> {
    let text = name.as_str();
    (text.starts_with("_Q") && !text.starts_with("_QT") && text.contains('.'))
        .then(|| Name::new(text.replace('.', "X")))
}

/// The global that describes a derived type: `_QMmTcellK4` has `_QMmE.dt.cell.4`.
pub fn description_of(record: Name) -> Option<Name> {
    let (scope, rest) = record.as_str().strip_prefix("_Q")?.split_once('T')?;
    Some(Name::new(format!("_Q{scope}E.dt.{}", rest.replace("KN", ".-").replace('K', "."))))
}

/// Whether `name` is in the module whose types make up descriptions, and have none of their own.
pub fn describes_types(name: Name) -> bool {
    name.as_str().starts_with("_QM__fortran_type_info")
}

/// A unique name, taken apart.
pub struct Parts {
    /// The module, and not any submodule of it.
    pub module: Option<&'static str>,
    /// Whether it is declared in a procedure or a main program.
    pub is_local: bool,
    /// The capital that starts its last part.
    pub kind: char,
    /// As the source has it, in lower case.
    pub name: &'static str,
}

/// `None` for a name that is not unique in Flang's way, or that the compiler made up.
pub fn parts(name: Name) -> Option<Parts> {
    let text = name.as_str().strip_prefix("_Q").filter(|text| !text.starts_with('Q') && !text.contains('.'))?;
    let mut starts: Vec<usize> =
        text.match_indices(|letter: char| letter.is_ascii_uppercase()).map(|(at, _)| at).collect();
    starts.push(text.len());
    let all = || starts.windows(2).map(|pair| (text.as_bytes()[pair[0]] as char, &text[pair[0] + 1..pair[1]]));
    let (kind, name) = all().rfind(|part| !"KN".contains(part.0))?;
    let module = all().find(|part| part.0 == 'M').map(|part| part.1);
    Some(Parts { module, is_local: all().any(|part| part.0 == 'F'), kind, name })
}
