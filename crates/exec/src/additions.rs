//! What the functions need that are added to a module after it is lowered.

use foldhash::HashSet;
use terrace_dialects::llvm::{self, LINK_NAME};
use terrace_ir::{Attr, Builder, Context, Loc, LocKind, Name, Point, Type, Value};

/// The place of `loc` alone. A function's own location may hold its debug information, which no other may share.
pub fn plain_loc(context: &Context, loc: Loc) -> Loc {
    terrace_lower::debug::place(context, loc).map_or(Loc::UNKNOWN, |place| Loc::new(LocKind::File(place)))
}

/// The functions of C and of the run-time library that they call.
pub struct Imports {
    purpose: &'static str,
    /// Where new symbols go.
    pub module: Point,
    declared: HashSet<Name>,
}

impl Imports {
    pub fn new(purpose: &'static str, module: Point) -> Imports {
        Imports { purpose, module, declared: HashSet::default() }
    }

    /// A name that cannot be the program's.
    pub fn own_name(&self, name: &str) -> Name {
        Name::new(format!("terrace.{}.{name}", self.purpose))
    }

    /// Declares what the linker knows as `name`.
    pub fn declare(&self, b: &mut Builder<'_>, name: &str, ty: Type) -> llvm::Func {
        let function = llvm::declare(b, self.own_name(name), ty);
        b.set_attr(function.id, LINK_NAME, Some(Attr::string(name)));
        function
    }

    pub fn call(&mut self, b: &mut Builder<'_>, name: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        if self.declared.insert(self.own_name(name)) {
            b.at(self.module, |b| {
                let function = self.declare(b, name, ty);
                if name == "_setjmp" {
                    b.set_attr(function.id, "passthrough", Some(Attr::array(&[Attr::string("returns_twice")])));
                }
                b.outline(function.id);
            });
        }
        llvm::call_direct(b, self.own_name(name), ty, arguments).result
    }
}
