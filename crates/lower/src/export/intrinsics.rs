//! Calls of LLVM's intrinsics. An intrinsic's name ends with the types in which it is overloaded.

use std::fmt::Write;

use terrace_dialects::llvm::{self, FastMath, FpExceptions, RoundingMode};
use terrace_ir::{Op, Result, bail};
use terrace_ll::{self as ll, Constant, ConstantKind, FloatKind, Operands, TypeKind};

use super::body::FunctionExporter;
use super::calls::CallSite;

/// A type in an intrinsic's name.
#[derive(Clone, Copy)]
enum Overload {
    Ret,
    /// A member of the struct that it returns.
    Member(usize),
    Arg(usize),
}

use Overload::{Arg, Member, Ret};

fn overloads(name: &str) -> &'static [Overload] {
    match name {
        "assume" | "trap" | "debugtrap" | "ubsantrap" | "experimental.noalias.scope.decl" => &[],
        "coro.align" | "coro.size" | "stacksave" | "stepvector" | "vscale" | "masked.expandload"
        | "vector.interleave2" | "matrix.transpose" => &[Ret],
        "annotation" | "ptr.annotation" => &[Ret, Arg(1)],
        "invariant.start" | "vector.reduce.fadd" | "vector.reduce.fmul" | "vp.merge" | "vp.select" => &[Arg(1)],
        "invariant.end" => &[Arg(2)],
        "frexp" => &[Member(0), Member(1)],
        "ldexp" | "powi" | "ptrmask" | "var.annotation" | "vp.store" | "masked.store" | "masked.scatter" => {
            &[Arg(0), Arg(1)]
        }
        "memcpy" | "memcpy.inline" | "memmove" | "experimental.vp.strided.store" => &[Arg(0), Arg(1), Arg(2)],
        "memset" | "memset.inline" | "matrix.column.major.store" => &[Arg(0), Arg(2)],
        "vector.insert" | "matrix.column.major.load" => &[Ret, Arg(1)],
        "experimental.vp.strided.load" | "matrix.multiply" => &[Ret, Arg(0), Arg(1)],
        "lrint"
        | "llrint"
        | "lround"
        | "llround"
        | "scmp"
        | "ucmp"
        | "get.active.lane.mask"
        | "vector.extract"
        | "masked.load"
        | "masked.gather"
        | "vp.load"
        | "vp.trunc"
        | "vp.zext"
        | "vp.sext"
        | "vp.fptrunc"
        | "vp.fpext"
        | "vp.fptosi"
        | "vp.fptoui"
        | "vp.sitofp"
        | "vp.uitofp"
        | "vp.ptrtoint"
        | "vp.inttoptr" => &[Ret, Arg(0)],
        _ if name.starts_with("experimental.constrained.") => &[Ret, Arg(0)],
        _ if name.starts_with("vp.reduce.") => &[Arg(1)],
        _ if name.starts_with("coro.") => &[],
        _ => &[Arg(0)],
    }
}

/// The properties that become arguments, and where the first goes if not at the end.
fn immediates(name: &str) -> (&'static [&'static str], Option<usize>) {
    let trailing: &[&str] = match name {
        "invariant.start" => return (&["size"], Some(0)),
        "invariant.end" => return (&["size"], Some(1)),
        "abs" => &["is_int_min_poison"],
        "ctlz" | "cttz" => &["is_zero_poison"],
        "expect.with.probability" => &["prob"],
        "is.fpclass" => &["bit"],
        "memcpy" | "memmove" | "memset" => &["isVolatile"],
        "memcpy.inline" | "memset.inline" => &["len", "isVolatile"],
        "prefetch" => &["rw", "hint", "cache"],
        "ubsantrap" => &["failureKind"],
        "vector.extract" | "vector.insert" => &["pos"],
        "matrix.column.major.load" | "matrix.column.major.store" => &["isVolatile", "rows", "columns"],
        "matrix.multiply" => &["lhs_rows", "lhs_columns", "rhs_columns"],
        "matrix.transpose" => &["rows", "columns"],
        _ => &[],
    };
    (trailing, None)
}

fn mangle(ty: ll::Type, name: &mut String) {
    let all = |types: &[ll::Type], name: &mut String| types.iter().for_each(|&ty| mangle(ty, name));
    // Writing to a `String` cannot fail.
    _ = match ty.kind() {
        TypeKind::Pointer(space) => write!(name, "p{space}"),
        TypeKind::Float(FloatKind::BFloat) => write!(name, "bf16"),
        TypeKind::Float(FloatKind::PpcFp128) => write!(name, "ppcf128"),
        TypeKind::Float(_) => write!(name, "f{}", ty.bit_width().unwrap_or(0)),
        TypeKind::Vector { len, scalable, element } => {
            write!(name, "{}v{len}", if *scalable { "nx" } else { "" }).map(|()| mangle(*element, name))
        }
        TypeKind::Array { len, element } => write!(name, "a{len}").map(|()| mangle(*element, name)),
        TypeKind::Struct { fields, .. } => {
            write!(name, "sl_").map(|()| all(fields, name)).and_then(|()| write!(name, "s"))
        }
        TypeKind::Named(ll::Ident::Named(own)) => write!(name, "s_{}s", String::from_utf8_lossy(own.as_bytes())),
        _ => write!(name, "{ty}"),
    };
}

impl FunctionExporter<'_> {
    /// A call of the intrinsic `llvm.name` that gives the result of `op`. It is declared when the module is finished.
    fn intrinsic_call(
        &mut self,
        op: Op,
        name: &str,
        overloads: &[Overload],
        mut operands: Operands,
    ) -> Result<CallSite> {
        let result = self.ty(self.ir.result_types(op).first().copied().unwrap_or_else(llvm::void))?;
        let params: Vec<_> = operands.iter().map(|&operand| self.function.type_of(operand)).collect();
        let mut full_name = format!("llvm.{name}");
        for &overload in overloads {
            let ty = match (overload, result.kind()) {
                (Ret, _) => Some(result),
                (Member(index), TypeKind::Struct { fields, .. }) => fields.get(index).copied(),
                (Member(_), _) => None,
                (Arg(index), _) => params.get(index).copied(),
            };
            let Some(ty) = ty else { bail!("'llvm.{name}' cannot have these types") };
            full_name.push('.');
            mangle(ty, &mut full_name);
        }
        let ty = ll::Type::new(TypeKind::Function { result, params, variadic: false });
        let callee = *self.intrinsics.entry(full_name).or_insert_with_key(|full_name| {
            let ident = ll::Ident::from(full_name.as_str());
            self.called.push((ident.clone(), ty));
            self.function.add_constant(Constant::new(ll::Type::ptr(), ConstantKind::Symbol(ident)))
        });
        operands.insert(0, callee);
        Ok(CallSite { call: ll::Call::new(ty), operands })
    }

    fn metadata_string(&mut self, text: String) -> ll::Value {
        self.function
            .add_value(ll::Type::metadata(), ll::ValueKind::Metadata(Box::new(ll::Metadata::String(text.into()))))
    }
}

/// Exports `llvm.intr.name`.
pub fn export(ex: &mut FunctionExporter<'_>, op: Op, name: &str) -> Result {
    let ir = ex.ir;
    let prop = |key| ir.kind(op).prop_named(key).and_then(|field| ir.prop(op, field));
    let assume = ir.view::<llvm::Assume>(op);
    let mut operands = ex.values(if assume.is_some() { &ir.operands(op)[..1] } else { ir.operands(op) })?;
    let (keys, position) = immediates(name);
    for attr in keys.iter().filter_map(|key| prop(key)) {
        let constant = ex.shared.constant(attr, attr.ty().unwrap_or_else(llvm::void))?;
        operands.insert(position.unwrap_or(operands.len()), ex.function.add_constant(constant));
    }
    if let Some(mode) = prop("roundingmode").and_then(RoundingMode::from_attr) {
        operands.push(ex.metadata_string(format!("round.{}", mode.keyword())));
    }
    if let Some(exceptions) = prop("fpExceptionBehavior").and_then(FpExceptions::from_attr) {
        operands.push(ex.metadata_string(format!("fpexcept.{}", exceptions.keyword())));
    }
    let spelling = match name {
        "vastart" => "va_start",
        "vaend" => "va_end",
        "vacopy" => "va_copy",
        _ => name,
    };
    let mut site = ex.intrinsic_call(op, spelling, overloads(name), operands)?;
    ex.add_attributes(op, Vec::new(), &mut site)?;
    if assume.is_some() {
        ex.add_bundles(op, llvm::Assume::BUNDLE_OPERANDS, &mut site)?;
    }
    ex.emit_call(op, site, prop("fastmathFlags").and_then(FastMath::from_attr).unwrap_or_default())
}
