//! What the Fortran source says about variables. These ops do nothing at run time.

use terrace_ir::class::{AnyAttr, ArrayAttr, StringAttr};
use terrace_ir::{Effects, Result, Type, Verifier, bail, ensure, ops};

use super::DIALECT;
use crate::attrs::{U32Attr, U64Attr, VariableAttrs};
use crate::types::{self, Address, AnyBounds, Integer, ScopeMark, Variable};

ops! {
    /// Names a variable, and gives its bounds, lengths and attributes. The result is the variable again.
    ///
    ///     %x = fir.declare %p(%shape) {uniq_name = "_QFEx"}
    ///         : (!fir.ref<!fir.array<?xf32>>, !fir.shape<1>) -> !fir.ref<!fir.array<?xf32>>
    #[op("fir.declare", effects = |_, _| Effects::ALLOCATE, verify = verify_declare)]
    #[format(
        "$memref (`(` $shape^ `)`)? (`typeparams` $typeparams^)?",
        "(`dummy_scope` $dummy_scope^ (`arg` $dummy_arg_no^)?)?",
        "(`storage` `(` $storage^ `[` $storage_offset `]` `)`)? attr-dict `:` functional-type(operands, results)"
    )]
    struct Declare {
        memref: Operand<Variable>,
        shape: Option<Operand<AnyBounds>>,
        typeparams: Vec<Operand<Integer>>,
        dummy_scope: Option<Operand<ScopeMark>>,
        /// The COMMON block or the EQUIVALENCE group that holds it.
        storage: Option<Operand<Address>>,
        #[default(0)]
        storage_offset: Prop<U64Attr>,
        uniq_name: Prop<StringAttr>,
        fortran_attrs: Option<Prop<VariableAttrs>>,
        data_attr: Option<Prop<AnyAttr>>,
        dummy_arg_no: Option<Prop<U32Attr>>,
        result: Def<Variable>,
    }

    /// Marks the start of a procedure, within which its dummy arguments do not alias.
    ///
    ///     %scope = fir.dummy_scope : !fir.dscope
    #[op("fir.dummy_scope", effects = |_, _| Effects::WRITE)]
    #[format("attr-dict `:` type($result)")]
    struct DummyScope {
        result: Def<ScopeMark>,
    }

    /// Records a `USE` statement for a debugger.
    ///
    ///     fir.use_stmt "shapes" only_symbols[[@_QMshapesEpi]]
    #[op("fir.use_stmt", effects = |_, _| Effects::WRITE)]
    #[format("$module_name (`only_symbols` `[` $only_symbols^ `]`)? (`renames` `[` $renames^ `]`)? attr-dict")]
    struct UseStmt {
        module_name: Prop<StringAttr>,
        only_symbols: Option<Prop<ArrayAttr>>,
        renames: Option<Prop<ArrayAttr>>,
    }
}

fn verify_declare(op: Declare, v: &Verifier<'_>) -> Result {
    check_declaration(v.ty(op.memref), op.shape.map(|shape| v.ty(shape)), op.typeparams.len())?;
    check_storage(op.storage.map(|storage| v.ty(storage)), op.storage_offset)
}

/// Checks the type of the `shape` and the number of `lengths` with which the variable at a `base` is declared.
pub fn check_declaration(base: Type, shape: Option<Type>, lengths: usize) -> Result {
    let stored_box = types::pointee(base).filter(|&inner| types::is_box(inner));
    let (is_boxed, described) = (types::is_box(base) || stored_box.is_some(), stored_box.unwrap_or(base));
    let element = types::element_behind(described);

    let most = if element.is(&types::CHARACTER) { 1 } else { types::len_param_count(element) };
    ensure!(lengths <= most, "has {lengths} length parameters, but '{element}' takes {most}");
    ensure!(lengths == most || is_boxed, "must give the length parameters of a variable that has no descriptor");

    let rank = types::rank(described);
    if rank != Some(0) {
        ensure!(stored_box.is_none() || shape.is_none(), "cannot give a shape to the address of a descriptor");
        ensure!(
            is_boxed || shape.is_some_and(|shape| !shape.is(&types::SHIFT)),
            "must give the extents of an array that has no descriptor"
        );
        ensure!(
            shape.is_none_or(|shape| rank.is_none() || types::bounds_rank(shape) == rank),
            "has a shape of another rank than its array"
        );
    }
    Ok(())
}

/// Checks that a variable starts within its `storage`, if it has one.
pub fn check_storage(storage: Option<Type>, offset: i64) -> Result {
    let Some(storage) = storage else {
        ensure!(offset == 0, "has a storage offset, but no storage");
        return Ok(());
    };
    let bytes = types::as_array(types::referent(storage)).filter(|array| array.element == Type::I8);
    let Some(&[size @ (0..)]) = bytes.map(|array| array.shape) else {
        bail!("its storage must be a constant number of i8, in one dimension")
    };
    ensure!(offset as u64 <= size as u64, "has an offset past the end of its storage");
    Ok(())
}
