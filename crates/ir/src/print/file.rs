//! A whole file: aliases, then the module with its functions printed in parallel, then resources.

use std::io;
use std::sync::PoisonError;

use super::Shared;
use super::aliases::Collector;
use super::names::Names;
use crate::context::{Resource, ResourceValue};
use crate::{Body, Context, Op, PrintOptions, Printer, emit, with_deep_stack};

const FLUSH_BYTES: usize = 1 << 16;

/// About how many ops are printed side by side before their text is written out.
const BATCH_OPS: usize = 1 << 15;

pub(super) struct Sink<'a> {
    writer: &'a mut dyn io::Write,
    /// The first failure. Later output is dropped.
    status: io::Result<()>,
}

/// Writes `ir`, which must be valid unless `options` asks for the generic form.
pub fn print(context: &Context, ir: &Body, options: PrintOptions, writer: &mut dyn io::Write) -> io::Result<()> {
    with_deep_stack(|| {
        let mut shared = Shared { context: Some(context), options, ..Shared::default() };
        let mut dry_run = Printer { collector: Some(Collector::default()), ..Printer::new(ir, &shared) };
        dry_run.collect_body();
        shared.aliases = dry_run.collector.unwrap_or_default().into_aliases(options.local_scope);

        let (sink, names) = (Some(Sink { writer, status: Ok(()) }), Names::new(ir, Default::default(), &shared));
        let mut p = Printer { sink, names, ..Printer::new(ir, &shared) };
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

impl<'a> Printer<'a> {
    #[inline]
    pub(super) fn flush_if_full(&mut self) {
        if self.out.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        match &mut self.sink {
            Some(sink) if sink.status.is_ok() => sink.status = sink.writer.write_all(&self.out),
            None if self.collector.is_none() => return,
            _ => {}
        }
        self.out.clear();
    }

    /// The dry run, which skips a body that has nothing to find.
    fn collect_body(&mut self) {
        let ir = self.ir;
        if self.shared.options.debug_info || ir.has_contextual_text() {
            return self.op(ir.root());
        }
        ir.stubs().into_iter().for_each(|stub| self.stub(stub));
    }

    fn stub(&mut self, stub: Op) {
        let outer = self.ir;
        self.ir = outer.inner(stub).expect("no pass is running");
        if self.collector.is_some() {
            let names = std::mem::take(&mut self.names);
            self.collect_body();
            self.names = names;
        } else {
            let names = Names::new(self.ir, self.names.stubs.remove(&stub).unwrap_or_default(), self.shared);
            let outer_names = std::mem::replace(&mut self.names, names);
            self.newline();
            self.op(self.ir.root());
            self.names = outer_names;
        }
        self.ir = outer;
    }

    /// Prints `first` and some of the stubs that follow it. Returns the op after them.
    pub(super) fn stubs_from(&mut self, first: Op) -> Option<Op> {
        let (ir, shared) = (self.ir, self.shared);
        let may_share = self.sink.is_some() && !shared.aliases.is_order_dependent;
        let Some(context) = shared.context.filter(|context| context.parallel && may_share) else {
            self.stub(first);
            return ir.next_op(first);
        };
        let (mut batch, mut total_ops, mut cursor) = (Vec::new(), 0, Some(first));
        while let Some((stub, inner)) =
            cursor.and_then(|op| Some((op, ir.inner(op)?))).filter(|_| total_ops < BATCH_OPS)
        {
            batch.push(stub);
            total_ops += inner.total_ops();
            cursor = ir.next_op(stub);
        }
        if !context.is_worth_threads(batch.len(), total_ops) {
            batch.into_iter().for_each(|stub| self.stub(stub));
            return cursor;
        }
        let jobs = batch.into_iter().map(|stub| (stub, self.names.stubs.remove(&stub).unwrap_or_default())).collect();
        let (indent, default_dialect) = (self.indent, self.default_dialect);
        for text in context.parallel_map(jobs, total_ops, |(stub, inherited)| {
            let mut p = Printer { indent, default_dialect, ..Printer::new(ir, shared) };
            p.names.stubs.insert(stub, inherited);
            p.stub(stub);
            p.out
        }) {
            self.bytes(&text);
            self.flush_if_full();
        }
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
            ResourceValue::Blob(blob) => self.hex_string(blob),
        }
    }
}
