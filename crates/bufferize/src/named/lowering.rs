//! Reallocations, clones and conditional deallocations, in terms of `memref` and `scf`.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::bufferization::{self, CloneOp, Dealloc};
use terrace_dialects::func::{self, Func};
use terrace_dialects::memref::{self, Realloc, ReinterpretCast, SubView};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::scf;
use terrace_dialects::shaping::Window;
use terrace_ir::{
    Body, Builder, DYNAMIC, Diagnostic, FunctionType, MemRefType, Name, Placement, Result, Scope, Type, Value, Values,
    smallvec,
};

const HELPER: &str = "dealloc_helper";

pub fn expand_reallocs(ir: &mut Body, scope: Scope<'_>, frees: bool) -> Result {
    let b = &mut crate::builder(ir, scope);
    for op in b.post_order(b.root()) {
        let Some(realloc) = b.view::<Realloc>(op) else { continue };
        b.go_before(op);
        let (source, ty) = (realloc.source, b.ty(realloc.result));
        let old = b.ty(source).element_count().map_or_else(
            || {
                let first = arith::index(b, 0);
                Mixed::Dynamic(memref::dim(b, source, first))
            },
            Mixed::Static,
        );
        let new = realloc.size.map_or_else(|| Mixed::Static(ty.element_count().unwrap_or_default()), Mixed::Dynamic);
        let first = |size| Window {
            offsets: smallvec![Mixed::ZERO],
            sizes: smallvec![size],
            strides: smallvec![Mixed::Static(1)],
        };
        let (old_size, new_size) = (old.to_value(b), new.to_value(b));
        let grows = arith::cmpi(b, IntPredicate::Ult, old_size, new_size);
        let grow = |b: &mut Builder<'_>| {
            let larger = memref::alloc(b, realloc.size.as_slice(), &[], realloc.alignment, ty);
            let start = SubView::of(b, larger, &first(old));
            memref::copy(b, source, start);
            if frees {
                memref::dealloc(b, source);
            }
            larger
        };
        let branch =
            scf::build_if_else(b, grows, &[ty], grow, |b| ReinterpretCast::with_window(b, source, &first(new), ty));
        b.replace_op(op, &branch.results);
    }
    Ok(())
}

pub fn lower(ir: &mut Body, scope: Scope<'_>, takes_clones: bool) -> Result {
    let b = &mut crate::builder(ir, scope);
    for op in b.post_order(b.root()) {
        let values = if let Some(dealloc) = b.view::<Dealloc>(op) {
            b.go_before(op);
            match dealloc.memrefs[..] {
                [] => dealloc.results.iter().map(|_| arith::number(b, Type::I1, 0)).collect(),
                [memref] => free_one(b, memref, dealloc.conditions[0], &dealloc.retained),
                _ => free_several(b, &dealloc),
            }
        } else if let Some(clone) = b.view::<CloneOp>(op).filter(|_| takes_clones) {
            b.go_before(op);
            smallvec![copy(b, &clone)?]
        } else {
            continue;
        };
        b.replace_op(op, &values);
    }
    Ok(())
}

fn copy(b: &mut Builder<'_>, op: &CloneOp) -> Result<Value> {
    let ty = b.ty(op.output);
    let copy = match ty.as_memref() {
        Some(ranked) => {
            let plain = MemRefType { layout: None, ..ranked }.to_type();
            if !memref::can_cast(plain, ty) {
                return Err(Diagnostic::error(b.loc, format!("a new buffer cannot have the layout of '{ty}'")));
            }
            let sizes = bufferization::dynamic_sizes(b, op.input, plain);
            let new = memref::alloc(b, &sizes, &[], None, plain);
            memref::cast_if_needed(b, new, ty)
        }
        None => allocate_unranked(b, op.input, ty),
    };
    memref::copy(b, op.input, copy);
    Ok(copy)
}

fn allocate_unranked(b: &mut Builder<'_>, like: Value, ty: Type) -> Value {
    let (zero, one, rank) = (arith::index(b, 0), arith::index(b, 1), memref::rank(b, like));
    let shape = memref::alloca(b, &[rank], &[], None, list_of(Type::INDEX));
    let count = scf::build_for(b, [zero, rank, one], &[one], |b, dim, count| {
        let size = memref::dim(b, like, dim);
        memref::store(b, size, shape, &[dim]);
        arith::muli(b, count[0], size)
    });
    let flat = MemRefType { shape: &[DYNAMIC], element: ty.element_or_self(), layout: None, space: ty.memory_space() };
    let flat = memref::alloc(b, &count.results, &[], None, flat.to_type());
    memref::reshape(b, flat, shape, ty)
}

fn list_of(element: Type) -> Type {
    Type::memref(&[DYNAMIC], element)
}

fn free_if(b: &mut Builder<'_>, condition: Value, memref: Value) {
    scf::build_if(b, condition, |b| _ = memref::dealloc(b, memref));
}

fn free_one(b: &mut Builder<'_>, memref: Value, is_owned: Value, retained: &[Value]) -> Values {
    if retained.is_empty() {
        free_if(b, is_owned, memref);
        return Values::new();
    }
    let (address, mut differs) = (memref::extract_aligned_pointer_as_index(b, memref), Values::new());
    for &other in retained {
        let other = memref::extract_aligned_pointer_as_index(b, other);
        differs.push(arith::cmpi(b, IntPredicate::Ne, address, other));
    }
    let is_freed = differs[1..].iter().chain([&is_owned]).fold(differs[0], |all, &next| arith::andi(b, all, next));
    free_if(b, is_freed, memref);
    let yes = arith::number(b, Type::I1, 1);
    let ownership = |differs| {
        let is_same = arith::xori(b, differs, yes);
        arith::andi(b, is_same, is_owned)
    };
    differs.into_iter().map(ownership).collect()
}

/// Lists the addresses in memory, and has a function compare them.
fn free_several(b: &mut Builder<'_>, op: &Dealloc) -> Values {
    let helper = request_helper(b);
    let allocate = |b: &mut Builder<'_>, like: &[Value], element| {
        memref::alloc(b, &[], &[], None, Type::memref(&[like.len() as i64], element))
    };
    let sources = [(&op.memrefs, Type::INDEX), (&op.conditions, Type::I1), (&op.retained, Type::INDEX)];
    let lists = sources.map(|(values, element)| allocate(b, values, element));
    for (list, (values, element)) in lists.into_iter().zip(sources) {
        for (position, &value) in values.iter().enumerate() {
            let item = if element == Type::I1 { value } else { memref::extract_aligned_pointer_as_index(b, value) };
            let position = arith::index(b, position as i64);
            memref::store(b, item, list, &[position]);
        }
    }
    let open = |b: &mut Builder<'_>, list: Value| memref::cast(b, list, list_of(b.ty(list).element_or_self()));
    let [addresses, conditions, retained] = lists.map(|list| open(b, list));
    let answers = [&op.memrefs, &op.retained].map(|like| allocate(b, like, Type::I1));
    let [freed, owned] = answers.map(|list| open(b, list));
    func::call(b, helper, &[addresses, retained, conditions, freed, owned], &[]);
    let answer = |b: &mut Builder<'_>, list: Value, position: usize| {
        let position = arith::index(b, position as i64);
        memref::load(b, list, &[position])
    };
    for (position, &memref) in op.memrefs.iter().enumerate() {
        let is_freed = answer(b, answers[0], position);
        free_if(b, is_freed, memref);
    }
    let results = (0..op.retained.len()).map(|position| answer(b, answers[1], position)).collect();
    [lists[0], lists[2], lists[1], answers[0], answers[1]].into_iter().for_each(|list| _ = memref::dealloc(b, list));
    results
}

fn request_helper(b: &mut Builder<'_>) -> Name {
    let inputs = [Type::INDEX, Type::INDEX, Type::I1, Type::I1, Type::I1].map(list_of);
    let ty = FunctionType { inputs: &inputs, results: &[] };
    // A function of that name and type is the helper, from an earlier run of the pass.
    let is_free =
        |name: &Name| b.scope.beside(*name).is_none_or(|it| it.view::<Func>().is_some_and(|it| it.function_type == ty));
    let names = [Name::new(HELPER)].into_iter().chain((0..).map(|number| Name::new(format!("{HELPER}_{number}"))));
    let name = names.into_iter().find(is_free).expect("the names do not run out");
    b.request_symbol(name, Placement::Back, |b| {
        let helper = func::func(b, name, ty);
        b.set(helper.id, Func::SYM_VISIBILITY, "private".into());
        b.fill(helper.body, &inputs, |b, lists| {
            helper_body(b, [0, 1, 2, 3, 4].map(|position| lists[position]));
            func::return_(b, &[]);
        });
    });
    name
}

fn helper_body(b: &mut Builder<'_>, [addresses, retained, conditions, freed, owned]: [Value; 5]) {
    let (zero, one) = (arith::index(b, 0), arith::index(b, 1));
    let (yes, no) = (arith::number(b, Type::I1, 1), arith::number(b, Type::I1, 0));
    let (count, retained_count) = (memref::dim(b, addresses, zero), memref::dim(b, retained, zero));
    scf::build_for(b, [zero, retained_count, one], &[], |b, at, _| {
        memref::store(b, no, owned, &[at]);
        Values::new()
    });
    scf::build_for(b, [zero, count, one], &[], |b, outer, _| {
        let (address, is_owned) = (memref::load(b, addresses, &[outer]), memref::load(b, conditions, &[outer]));
        let unretained = scf::build_for(b, [zero, retained_count, one], &[yes], |b, at, so_far| {
            let other = memref::load(b, retained, &[at]);
            let is_same = arith::cmpi(b, IntPredicate::Eq, other, address);
            scf::build_if(b, is_same, |b| {
                let old = memref::load(b, owned, &[at]);
                let new = arith::ori(b, old, is_owned);
                memref::store(b, new, owned, &[at]);
            });
            let differs = arith::cmpi(b, IntPredicate::Ne, other, address);
            arith::andi(b, so_far[0], differs)
        });
        let first = scf::build_for(b, [zero, outer, one], &unretained.results, |b, at, so_far| {
            let earlier = memref::load(b, addresses, &[at]);
            let differs = arith::cmpi(b, IntPredicate::Ne, earlier, address);
            // Upstream also yields to an earlier entry that is not owned, and then neither frees the buffer.
            let is_earlier_owned = memref::load(b, conditions, &[at]);
            let is_earlier_unowned = arith::xori(b, is_earlier_owned, yes);
            let leaves_it = arith::ori(b, differs, is_earlier_unowned);
            arith::andi(b, so_far[0], leaves_it)
        });
        let is_freed = arith::andi(b, first.results[0], is_owned);
        memref::store(b, is_freed, freed, &[outer]);
        Values::new()
    });
}
