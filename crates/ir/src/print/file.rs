//! A whole file: aliases, then the module with its functions printed in parallel, then resources.

use std::io;
use std::sync::{Mutex, PoisonError};

use super::Shared;
use super::aliases::Collector;
use super::names::Inherited;
use crate::context::{Resource, ResourceValue};
use crate::decl::dialect_bit;
use crate::parallel::stream;
use crate::{Body, Context, Op, PrintOptions, Printer, emit, with_deep_stack};

const FLUSH_BYTES: usize = 1 << 16;

/// About how many ops a thread prints at a time.
const SHARE_OPS: usize = 1 << 11;

pub(super) struct Sink<'a> {
    writer: &'a mut dyn io::Write,
    /// The first failure. Later output is dropped.
    status: io::Result<()>,
}

impl Sink<'_> {
    fn write(&mut self, text: &[u8]) {
        if self.status.is_ok() {
            self.status = self.writer.write_all(text);
        }
    }
}

/// Writes `ir`, which must be valid unless `options` asks for the generic form.
pub fn print(context: &Context, ir: &Body, options: PrintOptions, writer: &mut dyn io::Write) -> io::Result<()> {
    with_deep_stack(|| {
        let mut shared = Shared { context: Some(context), options, ..Shared::default() };
        let mut dry_run = Printer { collector: Some(Collector::default()), ..Printer::new(ir, &shared) };
        dry_run.collect_body();
        shared.aliases = dry_run.collector.unwrap_or_default().into_aliases(options.local_scope);

        let mut p = Printer { sink: Some(Sink { writer, status: Ok(()) }), ..Printer::new(ir, &shared) };
        p.names.assign(ir, Inherited::default(), &shared);
        p.alias_definitions(false);
        p.op(ir.root());
        p.put("\n");
        if !options.local_scope {
            p.alias_definitions(true);
            p.resources(context);
        }
        p.flush();
        p.sink.map_or(Ok(()), |sink| sink.status)
    })
}

pub fn print_to_string(context: &Context, ir: &Body, options: PrintOptions) -> String {
    let mut text = Vec::new();
    print(context, ir, options, &mut text).expect("writing to memory succeeds");
    String::from_utf8_lossy(&text).into_owned()
}

/// A body that has others in it is looked at in its turn.
fn may_have_contextual_text(ir: &Body) -> bool {
    ir.has_contextual_text() || !ir.stubs().is_empty()
}

impl<'a> Printer<'a> {
    #[inline]
    pub(super) fn flush_if_full(&mut self) {
        if self.out.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        match &mut self.sink {
            Some(sink) => sink.write(&self.out),
            None if self.collector.is_none() => return,
            None => {}
        }
        self.out.clear();
    }

    /// The dry run, which skips a body that has nothing to find.
    fn collect_body(&mut self) {
        let ir = self.ir;
        if self.shared.options.debug_info || ir.has_contextual_text() {
            return self.op(ir.root());
        }
        let may_have_aliases = |stub| ir.inner(stub).is_none_or(may_have_contextual_text).then_some(stub);
        let stubs = match self.shared.context {
            Some(context) => context.parallel_map(ir.stubs(), ir.total_ops(), may_have_aliases),
            None => ir.stubs().into_iter().map(Some).collect(),
        };
        stubs.into_iter().flatten().for_each(|stub| self.stub(stub));
    }

    fn stub(&mut self, stub: Op) {
        let inner = self.ir.inner(stub).expect("no pass is running");
        if self.collector.is_some() {
            let outer = std::mem::replace(&mut self.ir, inner);
            self.collect_body();
            self.ir = outer;
        } else {
            let inherited = self.names.stubs.remove(&stub).unwrap_or_default();
            self.nested_body(inner, inherited);
        }
    }

    fn nested_body(&mut self, inner: &'a Body, inherited: Inherited) {
        inner.preload();
        let mut names = std::mem::take(&mut self.spare_names);
        names.assign(inner, inherited, self.shared);
        let (outer, outer_names) = (std::mem::replace(&mut self.ir, inner), std::mem::replace(&mut self.names, names));
        self.newline();
        self.op(inner.root());
        (self.ir, self.spare_names) = (outer, std::mem::replace(&mut self.names, outer_names));
    }

    /// Prints `first`, and perhaps the stubs that follow it. Returns the op after them.
    pub(super) fn stubs_from(&mut self, first: Op) -> Option<Op> {
        let (ir, shared) = (self.ir, self.shared);
        let may_share = self.sink.is_some() && !shared.aliases.is_order_dependent;
        let Some(context) = shared.context.filter(|context| context.parallel && may_share) else {
            self.stub(first);
            return ir.next_op(first);
        };
        let (mut shares, mut total_ops, mut cursor) = (Vec::<Vec<_>>::new(), 0, Some(first));
        let mut share_end = 0;
        while let Some((stub, inner)) = cursor.and_then(|op| Some((op, ir.inner(op)?))) {
            if total_ops >= share_end {
                share_end = total_ops + SHARE_OPS;
                shares.push(Vec::new());
            }
            let share = shares.last_mut().expect("the first stub starts a share");
            share.push((inner, self.names.stubs.remove(&stub).unwrap_or_default()));
            total_ops += inner.total_ops();
            cursor = ir.next_op(stub);
        }
        if !context.is_worth_threads(shares.len(), total_ops) {
            shares.into_iter().flatten().for_each(|(inner, inherited)| self.nested_body(inner, inherited));
            return cursor;
        }
        self.flush();
        let (indent, default_dialect, spare_texts) = (self.indent, self.default_dialect, Mutex::new(Vec::new()));
        let spare_texts = || spare_texts.lock().unwrap_or_else(PoisonError::into_inner);
        let print = |p: &mut Printer<'a>, share: Vec<(&'a Body, Inherited)>| {
            p.out = spare_texts().pop().unwrap_or_default();
            share.into_iter().for_each(|(inner, inherited)| p.nested_body(inner, inherited));
            std::mem::take(&mut p.out)
        };
        let new_printer = || Printer {
            indent,
            default_dialect,
            default_dialect_bit: dialect_bit(default_dialect),
            ..Printer::new(ir, shared)
        };
        stream(shares, new_printer, print, |mut text| {
            self.sink.iter_mut().for_each(|sink| sink.write(&text));
            text.clear();
            spare_texts().push(text);
        });
        cursor
    }

    /// The blobs that were printed, and all external resources.
    fn resources(&mut self, context: &Context) {
        let all = context.resources();
        let mut blobs: foldhash::HashMap<_, _> =
            all.iter().filter(|resource| resource.group.is_none()).map(|blob| (blob.key, blob)).collect();
        let used = self.shared.resources.lock().unwrap_or_else(PoisonError::into_inner);
        let own: Vec<&Resource> = used.iter().filter_map(|key| blobs.remove(key)).collect();
        let external: Vec<&Resource> = all.iter().filter(|resource| resource.group.is_some()).collect();
        if own.is_empty() && external.is_empty() {
            return;
        }
        self.put("\n{-#");
        let sections = [("dialect_resources", own), ("external_resources", external)];
        self.indented_lines(sections.iter().filter(|section| !section.1.is_empty()), |p, (title, resources)| {
            emit!(p, title, ": {");
            p.indented_lines(resources.chunk_by(|a, b| a.group == b.group), |p, group| {
                emit!(p, group[0].group.map_or("builtin", |name| name.as_str()), ": {");
                p.indented_lines(group, |p, resource| p.resource_entry(resource));
                p.put("}");
            });
            p.put("}");
        });
        self.put("#-}\n");
    }

    fn indented_lines<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        self.indented(|p| {
            for (index, item) in items.into_iter().enumerate() {
                p.put(if index > 0 { "," } else { "" });
                p.newline();
                print(p, item);
            }
        });
        self.newline();
    }

    fn resource_entry(&mut self, resource: &Resource) {
        self.keyword_or_string(resource.key.as_bytes());
        self.put(": ");
        match &resource.value {
            ResourceValue::Bool(value) => self.put(value),
            ResourceValue::Text(text) => self.string(text.as_bytes()),
            ResourceValue::Blob { alignment, data } => {
                self.put("\"0x");
                self.hex_digits(&alignment.to_le_bytes());
                self.hex_digits(data);
                self.put("\"");
            }
        }
    }
}
