//! From `func.func` to `llvm.func`.

use terrace_dialects::func::Func;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::function::{attr_list, attrs_at};
use terrace_ir::{Attr, Dictionary, Result, Type, Types, Values, bail, ensure};
use terrace_rewrite::Rewritten;

use super::{BARE_POINTERS, c_interface};
use crate::llvm::Cx;

/// The attributes of an argument whose value is a type.
const TYPED_ATTRS: [&str; 4] = ["llvm.byval", "llvm.byref", "llvm.sret", "llvm.inalloca"];

/// What becomes of one argument.
pub(super) struct Argument {
    pub parts: Types,
    pub attrs: Dictionary,
    /// The type that a `byval` or `byref` argument points to.
    loaded: Option<Type>,
}

fn argument(cx: &mut Cx<'_>, ty: Type, mut attrs: Dictionary, bare_pointers: bool) -> Result<Argument> {
    let Some(parts) = cx.converter.argument_types(ty, bare_pointers) else {
        return Err(cx.unsupported(format_args!("an argument of type '{ty}'")));
    };
    for name in TYPED_ATTRS {
        if let Some(inner) = attrs.get(name).and_then(Attr::as_type) {
            attrs = attrs.with(name, Some(Attr::of_type(cx.convert_type(inner)?)));
        }
    }
    let loaded = TYPED_ATTRS[..2]
        .iter()
        .find_map(|name| attrs.get(name)?.as_type())
        .filter(|_| !matches!(parts[..], [only] if llvm::is_pointer(only)));
    Ok(Argument { parts: if loaded.is_some() { Types::from_slice(&[llvm::ptr()]) } else { parts }, attrs, loaded })
}

/// `attrs`, and how to extend a `ty` to 32 bits unless they say so. A signless integer is signed, as it prints.
pub(super) fn with_extension(cx: &Cx<'_>, ty: Type, attrs: Dictionary) -> Dictionary {
    let [zeros, sign] = ["llvm.zeroext", "llvm.signext"];
    let is_short = ty.int_width().is_some_and(|bits| (1..32).contains(&bits));
    if cx.scope.options.follows_upstream || !is_short || attrs.get(zeros).or(attrs.get(sign)).is_some() {
        return attrs;
    }
    attrs.with(if ty == Type::I1 || ty.is_unsigned() { zeros } else { sign }, Some(Attr::unit()))
}

/// The function's own attributes, less those that only say how to lower it.
pub(super) fn kept_attrs(cx: &Cx<'_>, op: Func) -> impl Iterator<Item = (&'static str, Attr)> + use<> {
    let all = cx.attrs(op.id).entries().iter().map(|&(name, value)| (name.as_str(), value));
    all.filter(|(name, _)| !["llvm.linkage", "llvm.readnone", "func.varargs"].contains(name))
}

pub(super) fn lower_func(op: Func, _: Func, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let attrs = cx.attrs(op.id);
    let bare_pointers = cx.converter.bare_pointers || attrs.get(BARE_POINTERS).is_some();
    let (variadic, listed) = (attrs.get("func.varargs") == Some(Attr::bool(true)), cx.prop(op.id, Func::ARG_ATTRS));
    let inputs = op.function_type.inputs.iter().enumerate();
    // A definition does not rely on its callers to extend, nor a caller on its callee.
    let is_defined = cx.entry(op.body).is_some();
    let mut arguments = Vec::new();
    for (index, &ty) in inputs {
        let attrs = if is_defined { attrs_at(listed, index) } else { with_extension(cx, ty, attrs_at(listed, index)) };
        arguments.push(argument(cx, ty, attrs, bare_pointers)?);
    }
    let Some(result) = cx.converter.result_type(op.function_type.results, bare_pointers) else {
        bail!("the type of a result is not supported")
    };
    let linkage = attrs.get("llvm.linkage").map_or(Some(Linkage::External), Linkage::from_attr);
    let Some(linkage) = linkage else { bail!("'llvm.linkage' must be a #llvm.linkage attribute") };
    let has_c_interface = !bare_pointers && attrs.get("llvm.emit_c_interface").is_some();
    ensure!(!(has_c_interface && variadic), "a variadic function cannot have a C interface");

    let parts: Types = arguments.iter().flat_map(|argument| argument.parts.iter().copied()).collect();
    let new = llvm::declare(cx, op.sym_name, llvm::func_type(result, &parts, variadic));
    cx.set(new.id, llvm::Func::LINKAGE, linkage);
    for (name, value) in kept_attrs(cx, op) {
        cx.set_attr(new.id, name, Some(value));
    }
    cx.set_prop(
        new.id,
        llvm::Func::SYM_VISIBILITY,
        op.sym_visibility.filter(|&visibility| visibility != "public").map(Attr::string),
    );
    if op.no_inline {
        cx.set(new.id, llvm::Func::NO_INLINE, ());
    }
    if attrs.get("llvm.readnone").is_some() {
        cx.set_prop(new.id, llvm::Func::MEMORY_EFFECTS, Some(llvm::no_memory_effects()));
    }
    // Attributes mean nothing on one of several parts, or on a struct of several results.
    let part_attrs = arguments.iter().flat_map(|argument| {
        std::iter::repeat_n(
            if argument.parts.len() == 1 { argument.attrs } else { Dictionary::EMPTY },
            argument.parts.len(),
        )
    });
    cx.set_prop(new.id, llvm::Func::ARG_ATTRS, attr_list(part_attrs));
    let listed = cx.prop(op.id, Func::RES_ATTRS);
    let result_attrs = match *op.function_type.results {
        [ty] if is_defined && !cx.scope.options.follows_upstream => {
            attr_list([with_extension(cx, ty, attrs_at(listed, 0))])
        }
        [_] => listed,
        _ => None,
    };
    cx.set_prop(new.id, llvm::Func::RES_ATTRS, result_attrs);

    cx.move_blocks(op.body, new.body, None);
    convert_entry(cx, new, &arguments);
    if has_c_interface {
        c_interface::wrap(cx, op, new, linkage, &arguments)?;
    }
    Ok(cx.erase(op))
}

fn convert_entry(cx: &mut Cx<'_>, function: llvm::Func, arguments: &[Argument]) {
    let Some(entry) = cx.entry(function.body) else { return };
    let (mut all, start) = (Values::new(), cx.start_of(entry));
    for (old, argument) in Values::from_slice(cx.args(entry)).into_iter().zip(arguments) {
        let (ty, loc) = (cx.ty(old), cx.value_loc(old));
        if argument.parts[..] == [ty] {
            all.push(old);
            continue;
        }
        let parts: Values = argument.parts.iter().map(|&part| cx.add_arg(entry, part, loc)).collect();
        match argument.loaded {
            Some(loaded) => {
                let value = cx.at(start, |cx| llvm::load(cx, parts[0], loaded));
                cx.replace_value(old, value);
            }
            None if ty.is_memref() => cx.split_argument(old, &parts),
            None => cx.replace_value(old, parts[0]),
        }
        all.extend(parts);
    }
    cx.set_args(entry, &all);
}
