//! The attributes that describe compiled device code.

use terrace_ir::class::array_of;
use terrace_ir::{
    Attr, AttrDef, AttrKind, Dictionary, Params, Parser, Printer, Result, Type, attr_classes, bail, emit, ensure, enums,
};

enums! {
    pub enum Format: int(Type::I32) {
        Offload = (1, "offload"),
        Assembly = (2, "assembly"),
        Binary = (3, "bin"),
        Fatbin = (4, "fatbin"),
    }
}

/// Targets belong to dialects that Terrace lacks, so any attribute of an unregistered dialect may be one.
fn is_target(attr: Attr) -> bool {
    matches!(attr.kind(), AttrKind::Opaque { .. })
}

attr_classes! {
    pub Targets("an array of one or more targets") -> &'a [Attr] {
        read: |attr| array_of(attr, is_target).filter(|items| !items.is_empty()),
        make: Attr::array,
    }
    pub Objects("an array of one or more objects") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| item.is(&OBJECT)).filter(|items| !items.is_empty()),
        make: Attr::array,
    }
    pub Handler("an offloading handler") -> Attr {
        read: |attr| (attr.is(&SELECT_OBJECT) || is_target(attr)).then_some(attr),
        make: |attr| attr,
    }
}

fn with_fields(def: &'static AttrDef, attrs: &[Option<Attr>]) -> Attr {
    Attr::dialect(def, Params { attrs, ..Params::NONE })
}

fn fields(attr: Attr, def: &AttrDef) -> &'static [Option<Attr>] {
    attr.params(def).map_or(&[], |params| params.attrs)
}

/// The handler that a binary has unless it names another.
pub(crate) fn first_object() -> Attr {
    with_fields(&SELECT_OBJECT, &[None])
}

pub(crate) static SELECT_OBJECT: AttrDef = AttrDef {
    print: |attr, p| {
        if let &[Some(target)] = fields(attr, &SELECT_OBJECT) {
            emit!(p, "<", target, ">");
        }
    },
    ..AttrDef::new("gpu", "select_object", |p| {
        if !p.at("<") {
            return Ok(first_object());
        }
        let target = p.angled(Parser::attr)?;
        ensure!(is_target(target) || target.as_i64() >= Some(0), "an object is selected by its position or its target");
        Ok(with_fields(&SELECT_OBJECT, &[Some(target)]))
    })
};

pub(crate) static OBJECT: AttrDef = AttrDef { print: print_object, ..AttrDef::new("gpu", "object", parse_object) };

/// `key = value,` or nothing.
fn parse_entry(p: &mut Parser<'_>, key: &str, value: fn(&mut Parser<'_>) -> Result<Attr>) -> Result<Option<Attr>> {
    if p.eat(key) { p.between("=", ",", value).map(Some) } else { Ok(None) }
}

fn parse_dictionary(p: &mut Parser<'_>) -> Result<Attr> {
    let attr = p.attr()?;
    ensure!(Dictionary::from_attr(attr).is_some(), "expected a dictionary, but got {attr}");
    Ok(attr)
}

fn parse_object(p: &mut Parser<'_>) -> Result<Attr> {
    let target = p.between("<", ",", Parser::attr)?;
    ensure!(is_target(target), "expected a target, but got {target}");
    let properties = parse_entry(p, "properties", parse_dictionary)?;
    let kernels = parse_entry(p, "kernels", |p| p.stripped_attr(&KERNEL_TABLE))?;
    let mut format = Format::Fatbin;
    if !p.at_string() {
        format = Format::parse(p)?;
        p.expect("=")?;
    }
    let code = Attr::string(p.string()?);
    p.expect(">")?;
    Ok(with_fields(&OBJECT, &[Some(target), properties, kernels, Some(format.to_attr()), Some(code)]))
}

fn print_object(attr: Attr, p: &mut Printer<'_>) {
    let &[Some(target), properties, kernels, Some(format), Some(code)] = fields(attr, &OBJECT) else { return };
    emit!(p, "<", target, ", ");
    if let Some(properties) = properties {
        emit!(p, "properties = ", properties, ", ");
    }
    if let Some(kernels) = kernels {
        p.put("kernels = ");
        p.stripped_attr(kernels);
        p.put(", ");
    }
    if let Some(format) = Format::from_attr(format).filter(|&format| format != Format::Fatbin) {
        emit!(p, format, " = ");
    }
    emit!(p, code, ">");
}

pub(crate) static KERNEL_METADATA: AttrDef =
    AttrDef { print: print_metadata, ..AttrDef::new("gpu", "kernel_metadata", parse_metadata) };

fn parse_metadata(p: &mut Parser<'_>) -> Result<Attr> {
    let name = p.between("<", ",", Parser::string)?;
    ensure!(!name.as_bytes().is_empty(), "a kernel needs a name");
    let (ty, mut arguments, mut metadata) = (p.ty()?, None, None);
    while p.eat(",") {
        let key = p.keyword()?;
        p.expect("=")?;
        match key {
            "arg_attrs" if arguments.is_none() => {
                let list = p.attr()?;
                let is_valid = array_of(list, |item| Dictionary::from_attr(item).is_some()).is_some();
                ensure!(is_valid, "expected an array of dictionaries, but got {list}");
                arguments = Some(list);
            }
            "metadata" if metadata.is_none() => metadata = Some(parse_dictionary(p)?),
            _ => bail!("expected 'arg_attrs' or 'metadata', each at most once"),
        }
    }
    p.expect(">")?;
    Ok(with_fields(&KERNEL_METADATA, &[Some(Attr::string(name)), Some(Attr::of_type(ty)), arguments, metadata]))
}

fn print_metadata(attr: Attr, p: &mut Printer<'_>) {
    let &[Some(name), Some(ty), arguments, metadata] = fields(attr, &KERNEL_METADATA) else { return };
    emit!(p, "<", name, ", ", ty);
    for (key, value) in [("arg_attrs", arguments), ("metadata", metadata)] {
        if let Some(value) = value {
            emit!(p, ", ", key, " = ", value);
        }
    }
    p.put(">");
}

pub(crate) static KERNEL_TABLE: AttrDef = AttrDef {
    print: |attr, p| match fields(attr, &KERNEL_TABLE) {
        [] => p.put("<>"),
        kernels => emit!(p, "<", Attr::array(&kernels.iter().flatten().copied().collect::<Vec<_>>()), ">"),
    },
    ..AttrDef::new("gpu", "kernel_table", parse_table)
};

fn parse_table(p: &mut Parser<'_>) -> Result<Attr> {
    let kernel = |p: &mut Parser<'_>| p.stripped_attr(&KERNEL_METADATA).map(Some);
    let mut kernels = p.angled(|p| if p.at("[") { p.list("[", "]", kernel) } else { Ok(Vec::new()) })?;
    let name =
        |kernel: &Option<Attr>| Some(fields((*kernel)?, &KERNEL_METADATA).first().copied()??.as_string()?.as_bytes());
    kernels.sort_by_key(name);
    ensure!(kernels.windows(2).all(|pair| name(&pair[0]) != name(&pair[1])), "two kernels have the same name");
    Ok(with_fields(&KERNEL_TABLE, &kernels))
}
