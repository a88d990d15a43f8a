//! Writing a module as `.ll` text.

mod constant;
mod float;
mod instruction;
mod metadata;
mod text;

use std::io;

use foldhash::HashMap;

use crate::{
    Alias, Attribute, CallingConv, ConstantKind, Function, Ident, Linkage, Module, Name, Operation, Symbol, Type,
    TypeKind, Value, ValueKind, Variable,
};

pub(crate) use text::type_text;
use text::{MetadataName, Word, comma, put, quoted};

/// The buffer is handed on when it has this many bytes.
const CHUNK: usize = 1 << 16;

/// The new name of each symbol that gets one.
pub type Renames = HashMap<Ident, Name>;

impl Module {
    pub fn write(&self, sink: &mut dyn io::Write) -> io::Result<()> {
        self.write_renamed(&Renames::default(), sink)
    }

    /// As [`Module::write`], with other names for some symbols, wherever they stand. No function may be sealed.
    pub fn write_renamed(&self, renames: &Renames, sink: &mut dyn io::Write) -> io::Result<()> {
        let mut writer = Writer { renames: Some(renames), ..Writer::new(self, sink, 2 * CHUNK) };
        writer.module();
        writer.status.and_then(|()| writer.sink.write_all(&writer.out))
    }
}

/// The text of the body of `function`, if it has one that needs no more of the module than this.
pub(crate) fn body_text(function: &Function, program_address_space: u32) -> Option<Box<[u8]>> {
    let (module, mut text) = (Module { program_address_space, ..Module::default() }, Vec::new());
    let mut writer = Writer::new(&module, &mut text, (64 * function.value_count()).min(2 * CHUNK));
    (writer.function, writer.numbers) =
        (Some(function).filter(|_| !function.blocks.is_empty()), number_values(function));
    writer.body(writer.function?);
    let Writer { out, groups, labels, needs_module, .. } = writer;
    if needs_module || !groups.is_empty() || !labels.is_empty() {
        return None;
    }
    Some(if text.is_empty() {
        out.as_slice().into()
    } else {
        {
            text.extend(out);
            text.into()
        }
    })
}

struct Writer<'a, 's> {
    module: &'a Module,
    out: Vec<u8>,
    sink: &'s mut dyn io::Write,
    /// The first failure of the sink, after which nothing more goes to it.
    status: io::Result<()>,
    function: Option<&'a Function>,
    /// The number of each value of that function that has no name.
    numbers: Vec<u32>,
    /// What each numbered symbol is written as.
    symbol_numbers: HashMap<u32, u32>,
    renames: Option<&'a Renames>,
    /// The labels of the blocks of each function that a `blockaddress` names.
    labels: HashMap<&'a Ident, Vec<Ident>>,
    /// Attribute groups, numbered in the order of first use.
    groups: HashMap<&'a [Attribute], usize>,
    struct_bodies: HashMap<&'a Ident, Type>,
    /// Whether it has looked for a numbered symbol or the body of a struct.
    needs_module: bool,
}

/// LLVM requires that values with no name count up in the order of the text.
fn number_values(function: &Function) -> Vec<u32> {
    let in_blocks = function.blocks.iter().flat_map(|block| {
        [block.label].into_iter().chain(block.instructions.iter().filter_map(|instruction| instruction.result))
    });
    let unnamed = |&value: &Value| matches!(function.kind(value), ValueKind::Local(None));
    let mut numbers = vec![0; function.value_count()];
    for (number, value) in (0..).zip(function.params.iter().copied().chain(in_blocks).filter(unnamed)) {
        numbers[value.index()] = number;
    }
    numbers
}

/// So must symbols.
fn number_symbols(module: &Module) -> HashMap<u32, u32> {
    let symbols = (module.variables.iter().map(|variable| &variable.symbol))
        .chain(module.aliases.iter().chain(&module.ifuncs).map(|alias| &alias.symbol))
        .chain(module.functions.iter().map(|function| &function.symbol));
    let number = |symbol: &Symbol| if let Ident::Numbered(number) = symbol.name { Some(number) } else { None };
    symbols.filter_map(number).zip(0..).collect()
}

impl<'a, 's> Writer<'a, 's> {
    fn new(module: &'a Module, sink: &'s mut dyn io::Write, room: usize) -> Self {
        Writer {
            module,
            out: Vec::with_capacity(room),
            sink,
            status: Ok(()),
            function: None,
            numbers: Vec::new(),
            symbol_numbers: number_symbols(module),
            renames: None,
            labels: HashMap::default(),
            groups: HashMap::default(),
            struct_bodies: module.structs.iter().filter_map(|def| Some((&def.name, def.body?))).collect(),
            needs_module: false,
        }
    }

    fn symbol(&mut self, before: &str, name: &Ident, after: &str) {
        self.needs_module |= matches!(name, Ident::Numbered(_));
        if let Some(new) = self.renames.and_then(|renames| renames.get(name)) {
            return put!(self.out, before, "@", Word(new), after);
        }
        match name {
            Ident::Named(name) => put!(self.out, before, "@", Word(name), after),
            Ident::Numbered(old) => put!(self.out, before, "@", *self.symbol_numbers.get(old).unwrap_or(old), after),
        }
    }

    /// That of a function or a callee, unless it goes without saying.
    fn code_address_space(&mut self, space: u32) {
        put!(self.out, (space != 0 || self.module.program_address_space != 0).then_some((" addrspace(", space, ")")));
    }

    #[inline]
    fn drain_if_full(&mut self) {
        if self.out.len() >= CHUNK {
            if self.status.is_ok() {
                self.status = self.sink.write_all(&self.out);
            }
            self.out.clear();
        }
    }

    /// One line for each item, after an empty one.
    fn section<T>(&mut self, items: impl IntoIterator<Item = T>, mut line: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            put!(self.out, (index == 0).then_some("\n"));
            line(self, item);
            put!(self.out, "\n");
            self.drain_if_full();
        }
    }

    fn module(&mut self) {
        let module = self.module;
        let headers = [
            ("source_filename", &module.source_filename),
            ("target datalayout", &module.data_layout),
            ("target triple", &module.triple),
        ];
        for (key, value) in headers {
            value.iter().for_each(|value| put!(self.out, key, " = ", quoted(value), "\n"));
        }
        self.section(&module.asm, |w, line| put!(w.out, "module asm ", quoted(line)));
        self.section(&module.structs, |w, def| {
            put!(w.out, "%", def.name, " = type ", def.body, def.body.is_none().then_some("opaque"))
        });
        self.section(&module.comdats, |w, comdat| {
            put!(w.out, "$", Word(&comdat.name), " = comdat ", comdat.selection.keyword())
        });
        self.section(&module.variables, Writer::variable);
        self.section(&module.aliases, |w, alias| w.alias("alias ", alias));
        self.section(&module.ifuncs, |w, ifunc| w.alias("ifunc ", ifunc));
        module.functions.iter().for_each(|function| self.section([function], Writer::function));
        let mut groups: Vec<_> = self.groups.drain().collect();
        groups.sort_by_key(|group| group.1);
        self.section(groups, |w, (attributes, number)| {
            put!(w.out, "attributes #", number, " = {");
            attributes.iter().for_each(|attribute| w.attribute(attribute, true));
            put!(w.out, " }");
        });
        self.section(&module.named_metadata, |w, (name, nodes)| {
            put!(w.out, MetadataName(name), " = !{");
            nodes.iter().enumerate().for_each(|(index, node)| put!(w.out, comma(index), "!", node.0));
            put!(w.out, "}");
        });
        self.section(module.nodes.iter().enumerate(), |w, (number, node)| {
            put!(w.out, "!", number, " = ");
            w.node(node);
        });
        self.section(&module.summary, |w, entry| put!(w.out, *entry));
    }

    /// Each word, before a space.
    fn words<const N: usize>(&mut self, words: [Option<&str>; N]) {
        words.into_iter().flatten().for_each(|word| put!(self.out, word, " "));
    }

    fn linkage(&mut self, symbol: &Symbol, show_external: bool) {
        self.words([
            (show_external || symbol.linkage != Linkage::External).then(|| symbol.linkage.keyword()),
            symbol.dso_local.then_some("dso_local"),
            symbol.visibility.map(|visibility| visibility.keyword()),
            symbol.dll_storage.map(|storage| storage.keyword()),
            symbol.thread_local.map(|model| model.keyword()),
        ]);
    }

    /// The section, comdat and alignment, each after `separator`.
    fn placement(&mut self, symbol: &Symbol, separator: &str) {
        symbol.section.iter().for_each(|name| put!(self.out, separator, "section ", quoted(name)));
        symbol.partition.iter().for_each(|name| put!(self.out, separator, "partition ", quoted(name)));
        symbol.comdat.iter().for_each(|name| put!(self.out, separator, "comdat($", Word(name), ")"));
        symbol.align.iter().for_each(|align| put!(self.out, separator, "align ", *align));
    }

    fn variable(&mut self, variable: &'a Variable) {
        let symbol = &variable.symbol;
        self.symbol("", &symbol.name, " = ");
        self.linkage(symbol, variable.initializer.is_none());
        self.words([symbol.unnamed_addr.map(|kind| kind.keyword())]);
        put!(self.out, (symbol.address_space != 0).then_some(("addrspace(", symbol.address_space, ") ")));
        self.words([variable.externally_initialized.then_some("externally_initialized")]);
        put!(self.out, if variable.constant { "constant " } else { "global " });
        match &variable.initializer {
            Some(initializer) => self.typed_constant(initializer),
            None => put!(self.out, variable.ty),
        }
        self.placement(symbol, ", ");
        for (option, value) in &variable.options {
            put!(self.out, ", ", *option, value.as_ref().map(|value| (" ", quoted(value))));
        }
        self.attachments(&symbol.attachments, ", ");
        self.attribute_group(&variable.attributes);
    }

    fn alias(&mut self, keyword: &str, alias: &'a Alias) {
        self.symbol("", &alias.symbol.name, " = ");
        self.linkage(&alias.symbol, false);
        self.words([alias.symbol.unnamed_addr.map(|kind| kind.keyword())]);
        put!(self.out, keyword, alias.ty, ", ");
        // The type of an expression is implied here.
        match alias.target.kind() {
            ConstantKind::Expression(Operation::Cast(_) | Operation::GetElementPtr(_), ..)
            | ConstantKind::InRange(..) => self.constant(&alias.target),
            _ => self.typed_constant(&alias.target),
        }
        self.placement(&alias.symbol, ", ");
        self.attachments(&alias.symbol.attachments, ", ");
    }

    /// The attribute, after a space.
    fn attribute(&mut self, attribute: &Attribute, in_group: bool) {
        match attribute {
            Attribute::Flag(name) => put!(self.out, " ", *name),
            Attribute::Int(name, value) => match name.as_bytes() {
                b"align" | b"alignstack" if in_group => put!(self.out, " ", *name, "=", *value),
                b"align" => put!(self.out, " align ", *value),
                _ => put!(self.out, " ", *name, "(", *value, ")"),
            },
            Attribute::Type(name, ty) => put!(self.out, " ", *name, "(", *ty, ")"),
            Attribute::Arguments(name, text) => put!(self.out, " ", *name, "(", *text, ")"),
            Attribute::String(key, value) => {
                put!(self.out, " ", quoted(key), (!value.is_empty()).then(|| ("=", quoted(value))))
            }
        }
    }

    fn attributes(&mut self, attributes: Option<&Vec<Attribute>>) {
        attributes.into_iter().flatten().for_each(|attribute| self.attribute(attribute, false));
    }

    fn attribute_group(&mut self, attributes: &'a [Attribute]) {
        if !attributes.is_empty() {
            let next = self.groups.len();
            put!(self.out, " #", *self.groups.entry(attributes).or_insert(next));
        }
    }

    fn convention(&mut self, convention: CallingConv) {
        match convention.keyword() {
            _ if convention == CallingConv::default() => {}
            Some(keyword) => put!(self.out, " ", keyword),
            None => put!(self.out, " cc ", convention.0),
        }
    }

    fn function(&mut self, function: &'a Function) {
        let (symbol, is_definition) = (&function.symbol, !function.blocks.is_empty() || function.sealed.is_some());
        let TypeKind::Function { result, params, variadic } = function.ty.kind() else {
            panic!("{} is not a function type", function.ty)
        };
        (self.function, self.numbers) = (Some(function), number_values(function));
        put!(self.out, if is_definition { "define" } else { "declare" });
        self.attachments(if is_definition { &[] } else { &symbol.attachments }, " ");
        put!(self.out, " ");
        self.linkage(symbol, false);
        self.out.pop();
        self.convention(function.convention);
        self.attributes(Some(&function.attributes.result));
        put!(self.out, " ", *result);
        self.symbol(" ", &symbol.name, "(");
        for (index, &ty) in params.iter().enumerate() {
            put!(self.out, comma(index), ty);
            self.attributes(function.attributes.params.get(index));
            if let Some(&param) = function.params.get(index) {
                put!(self.out, " ");
                self.value(param);
            }
        }
        put!(self.out, variadic.then_some((comma(params.len()), "...")), ")");
        put!(self.out, symbol.unnamed_addr.map(|kind| (" ", kind.keyword())));
        self.code_address_space(symbol.address_space);
        self.attribute_group(&function.attributes.function);
        self.placement(symbol, " ");
        function.garbage_collector.iter().for_each(|name| put!(self.out, " gc ", quoted(name)));
        for (keyword, constant) in [
            (" prefix ", &function.prefix),
            (" prologue ", &function.prologue),
            (" personality ", &function.personality),
        ] {
            if let Some(constant) = constant {
                put!(self.out, keyword);
                self.typed_constant(constant);
            }
        }
        if is_definition {
            self.attachments(&symbol.attachments, " ");
            self.body(function);
        }
    }

    fn body(&mut self, function: &'a Function) {
        if let Some(text) = &function.sealed {
            return text.chunks(CHUNK).for_each(|chunk| {
                self.out.extend_from_slice(chunk);
                self.drain_if_full();
            });
        }
        put!(self.out, " {\n");
        for (index, block) in function.blocks.iter().enumerate() {
            put!(self.out, (index > 0).then_some("\n"));
            match function.kind(block.label) {
                ValueKind::Local(Some(name)) => put!(self.out, Word(name), ":\n"),
                _ if index > 0 => put!(self.out, self.numbers[block.label.index()], ":\n"),
                _ => {}
            }
            for instruction in &block.instructions {
                self.instruction(instruction);
                self.drain_if_full();
            }
        }
        put!(self.out, "}");
    }
}
