//! What the host does besides launching: memory, copies and waiting.

use terrace_dialects::memref::fold_operand_casts;
use terrace_ir::class::{AnyType, RankedMemRef};
use terrace_ir::{Result, Type, Verifier, ensure, ops, shapes_compatible};

use crate::DIALECT;
use crate::syntax::ASYNC;
use crate::types::{UnrankedMemRef, token};

ops! {
    #[format("$memref attr-dict `:` type($memref)")]
    struct Registration {
        memref: Operand<UnrankedMemRef>,
    }

    /// Lets kernels use memory of the host.
    ///
    ///     gpu.host_register %m : memref<*xf32>
    #[op("gpu.host_register")]
    struct HostRegister(Registration);

    /// Ends what `gpu.host_register` began.
    ///
    ///     gpu.host_unregister %m : memref<*xf32>
    #[op("gpu.host_unregister")]
    struct HostUnregister(Registration);

    /// Waits for tokens or, with `async`, joins them into a new one.
    ///
    ///     %joined = gpu.wait async [%a, %b]
    #[op("gpu.wait")]
    #[format("custom<Async>(type($token), $dependencies) attr-dict")]
    struct Wait {
        dependencies: Vec<Operand<{ token() }>>,
        token: Option<Def<{ token() }>>,
    }

    /// Allocates memory on the device or, with `host_shared`, memory that both sides use.
    ///
    ///     %m = gpu.alloc (%n) : memref<?x8xf32>
    #[op("gpu.alloc", verify = verify_alloc)]
    #[format(
        "custom<Async>(type($token), $dependencies) (` ` `host_shared` $is_shared^)? ` `",
        "`(` $sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($memref)"
    )]
    struct Alloc {
        dependencies: Vec<Operand<{ token() }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        symbols: Vec<Operand<{ Type::INDEX }>>,
        #[name("hostShared")]
        is_shared: Flag,
        #[allocate]
        #[ssa("memref")]
        memref: Def<RankedMemRef>,
        #[ssa("asyncToken")]
        token: Option<Def<{ token() }>>,
    }

    /// Frees what `gpu.alloc` gave.
    ///
    ///     gpu.dealloc %m : memref<?x8xf32>
    #[op("gpu.dealloc")]
    #[format("custom<Async>(type($token), $dependencies) $memref attr-dict `:` type($memref)")]
    struct Dealloc {
        dependencies: Vec<Operand<{ token() }>>,
        #[free]
        memref: Operand<RankedMemRef>,
        token: Option<Def<{ token() }>>,
    }

    /// Copies the second memref to the first. Each may be on either side.
    ///
    ///     gpu.memcpy %to, %from : memref<?xf32, 1>, memref<?xf32>
    #[op("gpu.memcpy", verify = verify_memcpy, fold = fold_operand_casts)]
    #[format("custom<Async>(type($token), $dependencies) $dest `,` $source `:` type($dest) `,` type($source) attr-dict")]
    struct Memcpy {
        dependencies: Vec<Operand<{ token() }>>,
        #[write]
        dest: Operand<RankedMemRef>,
        #[read]
        source: Operand<RankedMemRef>,
        token: Option<Def<{ token() }>>,
    }

    /// Sets each element to a value.
    ///
    ///     gpu.memset %m, %x : memref<?xf32>, f32
    #[op("gpu.memset", verify = verify_memset, fold = fold_operand_casts)]
    #[format("custom<Async>(type($token), $dependencies) $dest `,` $value `:` type($dest) `,` type($value) attr-dict")]
    struct Memset {
        dependencies: Vec<Operand<{ token() }>>,
        #[write]
        dest: Operand<RankedMemRef>,
        value: Operand<AnyType>,
        token: Option<Def<{ token() }>>,
    }

    /// Chooses the device that later ops use.
    ///
    ///     gpu.set_default_device %position
    #[op("gpu.set_default_device")]
    #[format("attr-dict $position")]
    struct SetDefaultDevice {
        position: Operand<{ Type::I32 }>,
    }
}

fn verify_alloc(op: Alloc, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.memref);
    ensure!(
        op.sizes.len() == ty.dynamic_dims(),
        "has {} sizes for {} dynamic dimensions",
        op.sizes.len(),
        ty.dynamic_dims()
    );
    let symbols =
        ty.as_memref().filter(|memref| memref.layout.is_some()).map_or(0, |memref| memref.layout_map().symbols());
    ensure!(op.symbols.len() == symbols, "has {} symbols, but the layout takes {symbols}", op.symbols.len());
    Ok(())
}

fn verify_memcpy(op: Memcpy, v: &Verifier<'_>) -> Result {
    let (dest, source) = (v.ty(op.dest), v.ty(op.source));
    ensure!(dest.element() == source.element(), "copies between memrefs of different elements");
    let agree = dest.shape().zip(source.shape()).is_some_and(|(a, b)| shapes_compatible(a, b));
    ensure!(agree, "copies between memrefs of different shapes");
    Ok(())
}

fn verify_memset(op: Memset, v: &Verifier<'_>) -> Result {
    let (element, given) = (v.ty(op.dest).element_or_self(), v.ty(op.value).element_or_self());
    ensure!(element == given, "cannot set elements of '{element}' to a '{given}'");
    Ok(())
}
