//! Enumerations, and the attributes that say what each dimension is for.

use terrace_ir::{Attr, AttrDef, Params, Parser, Printer, Result, Type, attr_classes, ensure};

pub(super) const ALL: &[&AttrDef] = &[
    &DIRECTION,
    &ORDERING,
    &PRECISION,
    &FFT_TYPE,
    &RNG_ALGORITHM,
    &DISTRIBUTION,
    &TRANSPOSITION,
    &DOT,
    &GATHER,
    &SCATTER,
    &CONV,
    &ALGORITHM,
    &ACCURACY,
    &ALIAS,
    &CHANNEL,
];

fn holding(def: &'static AttrDef, attrs: impl IntoIterator<Item = Attr>) -> Attr {
    let attrs: Vec<Option<Attr>> = attrs.into_iter().map(Some).collect();
    Attr::dialect(def, Params { attrs: &attrs, ..Params::NONE })
}

/// The text of an enumerator, or of an attribute that is kept as it was written.
pub(crate) fn text(attr: Attr) -> &'static str {
    let text = attr.def().and_then(|def| attr.params(def)?.attrs.first().copied()??.as_string());
    text.map_or("", |text| text.as_str())
}

/// Declares attributes whose contents do not matter here, and are kept as text.
macro_rules! verbatim {
    ($dialect:literal: $($name:ident $mnemonic:literal),*) => {$(
        pub static $name: AttrDef = AttrDef {
            print: |attr, p| p.put($crate::stablehlo::attrs::text(attr)),
            ..AttrDef::new($dialect, $mnemonic, |p| $crate::stablehlo::attrs::parse_verbatim(p, &$name))
        };
    )*};
}
pub(crate) use verbatim;

verbatim!("stablehlo": ALGORITHM "dot_algorithm", ACCURACY "result_accuracy");
verbatim!("stablehlo": ALIAS "output_operand_alias", CHANNEL "channel_handle");

pub(crate) fn parse_verbatim(p: &mut Parser<'_>, def: &'static AttrDef) -> Result<Attr> {
    let start = p.text_around().0.len();
    p.expect("<")?;
    let (mut depth, mut before) = (1, &[][..]);
    while depth > 0 {
        let token = str::from_utf8(p.token_text()).unwrap_or("");
        before = p.text_around().0;
        if token.is_empty() || !p.eat(token) {
            return Err(p.expected("'>'"));
        }
        depth += i32::from(token == "<") - i32::from(token == ">");
    }
    Ok(holding(def, [Attr::string(&*(String::from_utf8_lossy(&before[start..]) + ">"))]))
}

macro_rules! enumerations {
    ($($name:ident $class:ident $mnemonic:literal $summary:literal [$($word:ident)*])*) => {$(
        pub static $name: AttrDef = AttrDef {
            print: |attr, p| p.put(format!(" {}", text(attr))),
            ..AttrDef::new("stablehlo", $mnemonic, |p| parse_word(p, &$name, &[$(stringify!($word)),*]))
        };

        attr_classes! {
            pub $class($summary) -> Attr { read: |attr| attr.is(&$name).then_some(attr), make: |attr| attr }
        }
    )*};
}

enumerations! {
    DIRECTION Direction "comparison_direction" "a direction of comparison" [EQ NE GE GT LE LT]
    ORDERING Ordering "comparison_type" "a type of comparison" [NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED]
    PRECISION Precision "precision" "a precision" [DEFAULT HIGH HIGHEST]
    FFT_TYPE FftType "fft_type" "a type of transform" [FFT IFFT RFFT IRFFT]
    RNG_ALGORITHM RngAlgorithm "rng_algorithm" "a generator" [DEFAULT THREE_FRY PHILOX]
    DISTRIBUTION Distribution "rng_distribution" "a distribution" [UNIFORM NORMAL]
    TRANSPOSITION Transposition "transpose" "a transposition" [NO_TRANSPOSE TRANSPOSE ADJOINT]
}

fn parse_word(p: &mut Parser<'_>, def: &'static AttrDef, words: &[&str]) -> Result<Attr> {
    match words.iter().find(|word| p.eat(word)) {
        Some(&word) => Ok(holding(def, [Attr::string(word)])),
        None => Err(p.expected(&format!("one of {}", words.join(", ")))),
    }
}

/// The lists of dimensions in an attribute, in the order of its fields.
pub(crate) fn lists<const N: usize>(attr: Attr) -> [&'static [i64]; N] {
    let params = attr.def().and_then(|def| attr.params(def)).expect("the attribute is the dialect's");
    std::array::from_fn(|field| params.attrs[field].and_then(|list| list.as_dense_array(Type::I64)).unwrap_or(&[]))
}

pub(super) fn from_lists(def: &'static AttrDef, lists: &[Vec<i64>]) -> Attr {
    holding(def, lists.iter().map(|list| Attr::dense_array(Type::I64, list)))
}

pub(super) fn parse_list(p: &mut Parser<'_>) -> Result<Vec<i64>> {
    p.list("[", "]", Parser::integer)
}

/// The one field that is a number. It is held as a list, which is empty for 0.
const INDEX_VECTOR_DIM: &str = "index_vector_dim";

macro_rules! records {
    ($($name:ident $class:ident $mnemonic:literal $summary:literal [$($field:ident)*])*) => {$(
        pub static $name: AttrDef = AttrDef {
            print: |attr, p| print_record(attr, p, [$(stringify!($field)),*]),
            ..AttrDef::new("stablehlo", $mnemonic, |p| parse_record(p, &$name, &[$(stringify!($field)),*]))
        };

        attr_classes! {
            pub $class($summary) -> Attr { read: |attr| attr.is(&$name).then_some(attr), make: |attr| attr }
        }
    )*};
}

records! {
    DOT DotDims "dot" "a '#stablehlo.dot'"
        [lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions rhs_contracting_dimensions]
    GATHER GatherDims "gather" "a '#stablehlo.gather'" [
        offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map
        index_vector_dim
    ]
    SCATTER ScatterDims "scatter" "a '#stablehlo.scatter'" [
        update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims
        scatter_dims_to_operand_dims index_vector_dim
    ]
}

fn parse_record(p: &mut Parser<'_>, def: &'static AttrDef, fields: &[&str]) -> Result<Attr> {
    let mut lists = vec![Vec::new(); fields.len()];
    p.list("<", ">", |p| {
        let Some(field) = fields.iter().position(|field| p.eat(field)) else {
            return Err(p.expected(&format!("one of {}", fields.join(", "))));
        };
        p.expect("=")?;
        lists[field] = match fields[field] {
            INDEX_VECTOR_DIM => Some(p.integer()?).filter(|&dim: &i64| dim != 0).into_iter().collect(),
            _ => parse_list(p)?,
        };
        Ok(())
    })?;
    Ok(from_lists(def, &lists))
}

fn print_record<const N: usize>(attr: Attr, p: &mut Printer<'_>, fields: [&str; N]) {
    p.put("<");
    let given = fields.into_iter().zip(lists::<N>(attr)).filter(|(_, list)| !list.is_empty());
    p.separated(given, |p, (field, list)| match field {
        INDEX_VECTOR_DIM => p.put(format!("{field} = {}", list[0])),
        _ => p.put(format!("{field} = {list:?}")),
    });
    p.put(">");
}

/// For the input, the kernel and the output: where the two lettered dimensions are, and then the spatial ones.
pub static CONV: AttrDef = AttrDef {
    print: |attr, p| p.put(format!("<{}>", layouts_text(attr))),
    ..AttrDef::new("stablehlo", "conv", |p| p.angled(parse_layouts))
};

const LETTERS: [[&str; 2]; 3] = [["b", "f"], ["i", "o"], ["b", "f"]];

pub(super) fn parse_layouts(p: &mut Parser<'_>) -> Result<Attr> {
    let mut lists = Vec::new();
    for (letters, separator) in LETTERS.into_iter().zip([None, Some("x"), Some("->")]) {
        separator.map_or(Ok(()), |separator| p.expect(separator))?;
        let roles = p.list("[", "]", |p| match letters.iter().position(|letter| p.eat(letter)) {
            Some(role) => Ok(role),
            None => Ok(usize::from(p.integer::<u8>()?) + 2),
        })?;
        let place = |role| roles.iter().position(|&other| other == role).map(|dim| dim as i64);
        let places: Vec<i64> = (0..roles.len().max(2)).map_while(place).collect();
        let [first, second] = letters;
        ensure!(
            places.len() == roles.len().max(2),
            "a layout must have '{first}', '{second}' and numbers from 0, once each"
        );
        lists.push(places);
    }
    Ok(from_lists(&CONV, &lists))
}

pub(super) fn layouts_text(attr: Attr) -> String {
    let [input, kernel, output] = std::array::from_fn(|operand| {
        let places = lists::<3>(attr)[operand];
        let mut names = vec![String::new(); places.len()];
        for (role, &dim) in places.iter().enumerate() {
            names[dim as usize] = if role < 2 { LETTERS[operand][role].into() } else { (role - 2).to_string() };
        }
        names.join(", ")
    });
    format!("[{input}]x[{kernel}]->[{output}]")
}

attr_classes! {
    pub ConvDims("a '#stablehlo.conv'") -> Attr { read: |attr| attr.is(&CONV).then_some(attr), make: |attr| attr }
    pub Algorithm("a '#stablehlo.dot_algorithm'") -> Attr {
        read: |attr| attr.is(&ALGORITHM).then_some(attr),
        make: |attr| attr,
    }
    pub Precisions("an array of precisions") -> &'a [Attr] {
        read: |attr| attr.as_array().filter(|items| items.iter().all(|item| item.is(&PRECISION))),
        make: Attr::array,
    }
}
