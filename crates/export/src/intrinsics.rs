//! Calls of LLVM's intrinsics. An intrinsic's name ends with the types in which it is overloaded.

use std::fmt::Write;

use foldhash::HashMap;
use terrace_dialects::llvm::{self, FastMath, FpExceptions, RoundingMode};
use terrace_ir::{Attr, Op, Result, bail};
use terrace_ll::{self as ll, Constant, ConstantKind, FloatKind, Operands, TypeKind};

use super::body::FunctionExporter;
use super::calls::CallSite;
use super::symbols::alignment;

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

/// How many parameters come before the `...`, if the intrinsic `name` is variadic. The name may end with types.
fn fixed_parameters(name: &str) -> Option<usize> {
    const BY_COUNT: [&str; 8] = [
        "coro.end.results coro.suspend.retcon experimental.deoptimize fake.use icall.branch.funnel localescape \
         objc.clang.arc.noop.use objc.clang.arc.use spv.const.composite spv.loop.merge",
        "amdgcn.call.whole.wave experimental.guard spv.cmpxchg spv.extractv spv.switch wasm.ref.test.func",
        "coro.end.async experimental.stackmap spv.gep spv.inline.asm spv.insertv",
        "coro.suspend.async ppc.maxfe ppc.maxfl ppc.maxfs ppc.minfe ppc.minfl ppc.minfs",
        "experimental.patchpoint",
        "amdgcn.cs.chain experimental.gc.statepoint",
        "bpf.getelementptr.and.load",
        "bpf.getelementptr.and.store",
    ];
    let name = name.strip_prefix("llvm.")?;
    let is_named = |stem| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    BY_COUNT.iter().position(|stems| stems.split(' ').any(is_named))
}

/// Appends the spelling of `ty` in the name of an overloaded intrinsic.
fn mangle(ty: ll::Type, name: &mut String) {
    // Writing to a `String` cannot fail.
    _ = match ty.kind() {
        TypeKind::Pointer(space) => write!(name, "p{space}"),
        TypeKind::Float(FloatKind::BFloat) => write!(name, "bf16"),
        TypeKind::Float(FloatKind::PpcFp128) => write!(name, "ppcf128"),
        TypeKind::Float(_) => write!(name, "f{}", ty.bit_width().unwrap_or(0)),
        TypeKind::Vector { len, scalable, .. } => write!(name, "{}v{len}", if *scalable { "nx" } else { "" }),
        TypeKind::Array { len, .. } => write!(name, "a{len}"),
        TypeKind::Struct { .. } => write!(name, "sl_"),
        TypeKind::Named(ll::Ident::Named(own)) => write!(name, "s_{}s", String::from_utf8_lossy(own.as_bytes())),
        _ => write!(name, "{ty}"),
    };
    match ty.kind() {
        TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => mangle(*element, name),
        TypeKind::Struct { fields, .. } => {
            for &field in fields.iter() {
                mangle(field, name);
            }
            name.push('s');
        }
        _ => {}
    }
}

impl FunctionExporter<'_> {
    /// A call of an intrinsic that gives the result of `op`. It is declared when the module is finished.
    fn intrinsic_call(
        &mut self,
        op: Op,
        mut name: String,
        overloads: &[Overload],
        mut operands: Operands,
    ) -> Result<CallSite> {
        let result = self.ty(self.ir.result_types(op).first().copied().unwrap_or_else(llvm::void))?;
        let mut params: Vec<_> = operands.iter().map(|&operand| self.function.type_of(operand)).collect();
        for &overload in overloads {
            let ty = match (overload, result.kind()) {
                (Ret, _) => Some(result),
                (Member(index), TypeKind::Struct { fields, .. }) => fields.get(index).copied(),
                (Member(_), _) => None,
                (Arg(index), _) => params.get(index).copied(),
            };
            let Some(ty) = ty else { bail!("'{name}' cannot have these types") };
            name.push('.');
            mangle(ty, &mut name);
        }
        let fixed = self.ir.is::<llvm::CallIntrinsic>(op).then(|| fixed_parameters(&name)).flatten();
        params.truncate(fixed.unwrap_or(params.len()));
        let signature = TypeKind::Function { result, params, variadic: fixed.is_some() };
        let (callee, ty) = *self.intrinsics.entry((name, signature)).or_insert_with_key(|(name, signature)| {
            let (ident, ty) = (ll::Ident::from(name.as_str()), ll::Type::new(signature.clone()));
            self.called.push((ident.clone(), ty));
            (self.function.add_constant(Constant::new(ll::Type::ptr(), ConstantKind::Symbol(ident))), ty)
        });
        operands.insert(0, callee);
        Ok(CallSite { call: ll::Call::new(ty), operands })
    }

    fn metadata_operand(&mut self, metadata: ll::Metadata) -> ll::Value {
        self.function.add_value(ll::Type::metadata(), ll::ValueKind::Metadata(Box::new(metadata)))
    }

    /// The arguments of `llvm.intr.name`: its operands, and those that its properties stand for.
    fn intrinsic_arguments(&mut self, op: Op, name: &str) -> Result<Operands> {
        let ir = self.ir;
        let mut operands = self.values(if name == "assume" { &ir.operands(op)[..1] } else { ir.operands(op) })?;
        let (keys, position) = immediates(name);
        for attr in keys.iter().filter_map(|key| ir.attr(op, key)) {
            let constant = self.shared.constant(attr, attr.ty().unwrap_or_else(llvm::void))?;
            operands.insert(position.unwrap_or(operands.len()), self.function.add_constant(constant));
        }
        if name.starts_with("experimental.constrained.") {
            let mode = ir
                .attr(op, "roundingmode")
                .and_then(RoundingMode::from_attr)
                .map(|mode| format!("round.{}", mode.keyword()));
            let exceptions = ir
                .attr(op, "fpExceptionBehavior")
                .and_then(FpExceptions::from_attr)
                .map(|kept| format!("fpexcept.{}", kept.keyword()));
            operands.extend(
                mode.into_iter().chain(exceptions).map(|text| self.metadata_operand(ll::Metadata::String(text.into()))),
            );
        } else if matches!(name, "masked.load" | "masked.gather") && operands.len() == 2 {
            let pass_thru = Constant::new(self.type_of(ir.result(op))?, ConstantKind::Poison);
            operands.push(self.function.add_constant(pass_thru));
        } else if ir.is::<llvm::NoAliasScopeDecl>(op) {
            // The scope is filled in along with the module's other metadata.
            operands.push(self.metadata_operand(ll::Metadata::Null));
        }
        Ok(operands)
    }

    /// The argument of `llvm.intr.name` that is an address with a known alignment, and that alignment.
    fn aligned_argument(&self, op: Op, name: &str) -> Result<Option<(usize, u64)>> {
        let stated = || alignment(self.ir.attr(op, "alignment").and_then(Attr::as_i64));
        let of_element =
            |matrix| self.shared.target.layout.of(self.ir.ty(matrix).element_or_self()).map(|layout| layout.align);
        let (index, align) = match name {
            "masked.load" | "masked.gather" => (0, stated()?),
            "masked.store" | "masked.scatter" => (1, stated()?),
            "matrix.column.major.load" => (0, of_element(self.ir.result(op))),
            "matrix.column.major.store" => (1, of_element(self.ir.operands(op)[0])),
            _ => (0, None),
        };
        Ok(align.map(|align| (index, align)))
    }
}

/// Exports `llvm.intr.name`.
pub fn export(ex: &mut FunctionExporter<'_>, op: Op, name: &str) -> Result {
    let spelling = match name {
        "vastart" => "va_start",
        "vaend" => "va_end",
        "vacopy" => "va_copy",
        _ => name,
    };
    let arguments = ex.intrinsic_arguments(op, name)?;
    let mut site = ex.intrinsic_call(op, format!("llvm.{spelling}"), overloads(name), arguments)?;
    let strict = name.starts_with("experimental.constrained.").then(|| ll::Attribute::Flag("strictfp".into()));
    ex.add_attributes(op, Vec::from_iter(strict), &mut site)?;
    if let Some((index, align)) = ex.aligned_argument(op, name)? {
        site.add_to_argument(index, ll::Attribute::Int("align".into(), align));
    }
    if name == "assume" {
        ex.add_bundles(op, llvm::Assume::BUNDLE_OPERANDS, &mut site)?;
    }
    ex.emit_call(op, site, ex.ir.attr(op, "fastmathFlags").and_then(FastMath::from_attr).unwrap_or_default())
}

/// LLVM's reader checks the name against the types, and adds those that an overloaded one lacks.
pub fn by_name(ex: &mut FunctionExporter<'_>, op: llvm::CallIntrinsic) -> Result {
    let mut site = ex.intrinsic_call(op.id, op.intrin.as_str().to_owned(), &[], ex.values(&op.arguments)?)?;
    ex.add_attributes(op.id, Vec::new(), &mut site)?;
    ex.add_bundles(op.id, llvm::CallIntrinsic::BUNDLE_OPERANDS, &mut site)?;
    ex.emit_call(op.id, site, op.fastmath)
}

/// Declares each intrinsic once. A name that is called with several types is left for LLVM's reader to declare.
pub fn declare(called: Vec<(ll::Ident, ll::Type)>, module: &mut ll::Module) {
    let mut types: HashMap<&ll::Ident, Option<ll::Type>> = HashMap::default();
    for (name, ty) in &called {
        let known = types.entry(name).or_insert(Some(*ty));
        *known = known.filter(|known| known == ty);
    }
    for function in &module.functions {
        types.remove(&function.symbol.name);
    }
    for (name, _) in &called {
        module
            .functions
            .extend(types.remove(name).flatten().map(|ty| ll::Function::new(ll::Symbol::new(name.clone()), ty)));
    }
}
