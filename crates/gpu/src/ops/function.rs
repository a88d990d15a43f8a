//! Modules of device code, their functions, and what only those can do.

use terrace_ir::class::{AnyType, DictionaryArray, FunctionTypeAttr, StringAttr, SymbolName};
use terrace_ir::function::{ExtraArguments, Signature};
use terrace_ir::{
    Attr, Body, DYNAMIC, Directive, Draft, Effects, FunctionType, Op, Parser, Printer, RegionStyle, Result, Type,
    Value, Verifier, bail, emit, ensure, ops,
};

use crate::attrs::{AddressSpace, ThreeSizes};
use crate::objects::{Handler, Objects, Targets, first_object};
use crate::syntax::{other_attrs, parse_attributions, print_attributions};
use crate::types::{Bytes, Printable};
use crate::{DIALECT, KERNEL, WORKGROUP_COUNT};

ops! {
    /// Code for a device.
    ///
    ///     gpu.module @kernels {
    ///     }
    #[op("gpu.module", traits(IsolatedFromAbove, SymbolTable, Symbol))]
    #[op(traits(SingleBlock, NoTerminator, NoRegionArguments, GraphRegions))]
    #[format("$sym_name (`<` $handler^ `>`)? ($targets^)? attr-dict-with-keyword $body")]
    struct Module {
        sym_name: Prop<SymbolName>,
        targets: Option<Prop<Targets>>,
        #[name("offloadingHandler")]
        handler: Option<Prop<Handler>>,
        #[blocks(1)]
        body: Region,
    }

    /// A module that has been compiled, with an object for each target.
    ///
    ///     gpu.binary @kernels [#gpu.object<#vendor.target, "code">]
    #[op("gpu.binary", traits(Symbol))]
    #[format("$sym_name custom<ObjectHandler>($handler) attr-dict $objects")]
    struct Binary {
        sym_name: Prop<SymbolName>,
        #[name("offloadingHandler")]
        handler: Option<Prop<Handler>>,
        objects: Prop<Objects>,
    }

    /// A function on a device. After its arguments, its body gets buffers of the block and of the thread.
    ///
    ///     gpu.module @kernels {
    ///       gpu.func @k(%x: f32) workgroup(%tile: memref<32xf32, 3>) kernel {
    ///         gpu.return
    ///       }
    ///     }
    #[op("gpu.func", traits(IsolatedFromAbove, Symbol, Function, AffineScope, AllocationScope), parent(Module))]
    #[op(parse = parse_func, print = print_func, verify = verify_func, implements(ExtraArguments))]
    struct Func {
        function_type: Prop<FunctionTypeAttr>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        workgroup_attrib_attrs: Option<Prop<DictionaryArray>>,
        private_attrib_attrs: Option<Prop<DictionaryArray>>,
        known_block_size: Option<Prop<ThreeSizes>>,
        known_grid_size: Option<Prop<ThreeSizes>>,
        known_cluster_size: Option<Prop<ThreeSizes>>,
        body: Region,
    }

    /// Leaves the function.
    ///
    ///     gpu.module @kernels {
    ///       gpu.func @same(%x: f32) -> f32 {
    ///         gpu.return %x : f32
    ///       }
    ///     }
    #[op("gpu.return", traits(Pure, Terminator), parent(Func), verify = verify_return)]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Return {
        values: Vec<Operand<AnyType>>,
    }

    /// The block's memory whose size the launch gives.
    ///
    ///     %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    #[op("gpu.dynamic_shared_memory", traits(Pure), verify = verify_shared_memory)]
    #[format("attr-dict `:` type($result)")]
    struct DynamicSharedMemory {
        result: Def<Bytes>,
    }

    /// Prints as C's `printf` does.
    ///
    ///     gpu.printf "%d\n", %x : i32
    #[op("gpu.printf", effects = |_, _| Effects::WRITE)]
    #[format("$format attr-dict (`,` $arguments^ `:` type($arguments))?")]
    struct Printf {
        format: Prop<StringAttr>,
        arguments: Vec<Operand<Printable>>,
    }
}

const OBJECT_HANDLER: Directive = Directive {
    parse: |p, draft, fields| {
        draft.set_prop(fields[0], if p.at("<") { p.angled(Parser::attr)? } else { first_object() });
        Ok(())
    },
    print: |op, p, fields| {
        if let Some(handler) = p.ir.prop(op, fields[0]).filter(|&handler| handler != first_object()) {
            emit!(p, "<", handler, ">");
        }
    },
};

/// The arguments of the body of `op` from `first` on: those in work-group memory, and the private ones.
pub(super) fn attributions(ir: &Body, op: Op, first: usize) -> Option<(&[Value], &[Value])> {
    let count = ir.attr(op, WORKGROUP_COUNT).and_then(Attr::as_i64).unwrap_or(0);
    ir.entry_args(ir.regions(op)[0]).get(first..)?.split_at_checked(count.try_into().ok()?)
}

pub(super) fn verify_attributions(op: Op, first: usize, v: &Verifier<'_>) -> Result {
    let Some((shared, private)) = attributions(v, op, first) else { bail!("has too few arguments in its body") };
    for (values, wanted) in [(shared, AddressSpace::Workgroup), (private, AddressSpace::Private)] {
        for ty in v.types(values) {
            ensure!(ty.as_memref().is_some(), "needs a ranked memref for each attribution, not '{ty}'");
            let space = ty.memory_space().and_then(AddressSpace::from_attr);
            ensure!(space.is_none_or(|it| it == wanted), "needs '{ty}' to be in {} memory", wanted.keyword());
        }
    }
    Ok(())
}

impl Func {
    /// The buffers of the block, and those of the thread.
    pub fn attributions<'a>(&self, ir: &'a Body) -> (&'a [Value], &'a [Value]) {
        attributions(ir, self.id, self.function_type.inputs.len()).unwrap_or_default()
    }
}

fn verify_func(op: Func, v: &Verifier<'_>) -> Result {
    ensure!(v.symbol_name(op.id).is_some(), "needs a string for 'sym_name'");
    ensure!(
        v.attr(op.id, KERNEL).is_none() || op.function_type.results.is_empty(),
        "is a kernel, and so cannot have results"
    );
    ensure!(v.entry(op.body).is_some(), "needs a body");
    verify_attributions(op.id, op.function_type.inputs.len(), v)
}

fn verify_return(op: Return, v: &Verifier<'_>) -> Result {
    let Some(function) = v.parent(op.id).and_then(|parent| v.view::<Func>(parent)) else { return Ok(()) };
    let (given, wanted) = (v.types(&op.values), function.function_type.results);
    ensure!(given[..] == *wanted, "returns {given:?}, but the function's type says {wanted:?}");
    Ok(())
}

fn verify_shared_memory(op: DynamicSharedMemory, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.result);
    ensure!(ty.memory_space() == Some(AddressSpace::Workgroup.to_attr()), "needs a result in workgroup memory");
    ensure!(ty.shape() == Some(&[DYNAMIC]), "needs a result of dynamic size");
    Ok(())
}

fn parse_func(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set_attr("sym_name", Attr::string(p.symbol_name()?));
    let Signature { mut arguments, inputs, results, .. } = Signature::parse(p, draft, false)?;
    ensure!(arguments.len() == inputs.len(), "the arguments of a 'gpu.func' need names");
    draft.set(Func::FUNCTION_TYPE, FunctionType { inputs: &inputs, results: &results });
    if let Some(attrs) = parse_attributions(p, "workgroup", &mut arguments, true)? {
        draft.set_prop(Func::WORKGROUP_ATTRIB_ATTRS, attrs);
    }
    draft.set_attr(WORKGROUP_COUNT, Attr::int(Type::I64, (arguments.len() - inputs.len()) as i64));
    if let Some(attrs) = parse_attributions(p, "private", &mut arguments, true)? {
        draft.set_prop(Func::PRIVATE_ATTRIB_ATTRS, attrs);
    }
    if p.eat("kernel") {
        draft.set_attr(KERNEL, Attr::unit());
    }
    p.attr_dict_with_keyword(draft)?;
    draft.add_region(Func::BODY, p.region(&arguments)?);
    Ok(())
}

fn print_func(op: Func, p: &mut Printer<'_>) {
    let ir = p.ir;
    p.put(" ");
    if let Some(name) = ir.symbol_name(op.id) {
        p.symbol_name(name);
    }
    Signature::print(op.id, p, op.function_type, false);
    let (shared, private) = op.attributions(ir);
    print_attributions(p, "workgroup", shared, op.workgroup_attrib_attrs);
    print_attributions(p, "private", private, op.private_attrib_attrs);
    if ir.attr(op.id, KERNEL) == Some(Attr::unit()) {
        p.put(" kernel");
    }
    let lists = ["arg_attrs", "res_attrs", "workgroup_attrib_attrs", "private_attrib_attrs"];
    let others = other_attrs(p, op.id, &[["sym_name", "function_type", KERNEL, WORKGROUP_COUNT], lists].concat());
    if !others.is_empty() {
        p.put(" attributes");
        p.optional_dictionary(others);
    }
    p.put(" ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
}
