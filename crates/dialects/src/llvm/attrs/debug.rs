//! Debug information, with DWARF's structure.

use terrace_ir::{Attr, EnumSpec, Loc, LocKind};

use super::record::Kind::{self, *};
use super::record::Presence::*;
use super::record::{Schema, Style, records};
use super::{DISTINCT, STRING};

const DI_FLAGS: EnumSpec = EnumSpec {
    separator: Some("|"),
    cases: &[
        ("Zero", 0),
        ("Public", 3),
        ("Private", 1),
        ("Protected", 2),
        ("FwdDecl", 1 << 2),
        ("AppleBlock", 1 << 3),
        ("ReservedBit4", 1 << 4),
        ("Virtual", 1 << 5),
        ("Artificial", 1 << 6),
        ("Explicit", 1 << 7),
        ("Prototyped", 1 << 8),
        ("ObjcClassComplete", 1 << 9),
        ("ObjectPointer", 1 << 10),
        ("Vector", 1 << 11),
        ("StaticMember", 1 << 12),
        ("LValueReference", 1 << 13),
        ("RValueReference", 1 << 14),
        ("ExportSymbols", 1 << 15),
        ("SingleInheritance", 1 << 16),
        ("MultipleInheritance", 1 << 16),
        ("VirtualInheritance", 1 << 16),
        ("IntroducedVirtual", 1 << 18),
        ("BitField", 1 << 19),
        ("NoReturn", 1 << 20),
        ("TypePassByValue", 1 << 22),
        ("TypePassByReference", 1 << 23),
        ("EnumClass", 1 << 24),
        ("Thunk", 1 << 25),
        ("NonTrivial", 1 << 26),
        ("BigEndian", 1 << 27),
        ("LittleEndian", 1 << 28),
        ("AllCallsDescribed", 1 << 29),
    ],
};

/// The bit of `subprogramFlags` that marks a definition.
pub const IS_DEFINITION: i64 = 1 << 3;

/// The bit of `subprogramFlags` that marks the main program.
pub const IS_MAIN_PROGRAM: i64 = 1 << 8;

const SUBPROGRAM_FLAGS: EnumSpec = EnumSpec {
    separator: Some("|"),
    cases: &[
        ("Virtual", 1),
        ("PureVirtual", 2),
        ("LocalToUnit", 1 << 2),
        ("Definition", IS_DEFINITION),
        ("Optimized", 1 << 4),
        ("Pure", 1 << 5),
        ("Elemental", 1 << 6),
        ("Recursive", 1 << 7),
        ("MainSubprogram", IS_MAIN_PROGRAM),
        ("Deleted", 1 << 9),
        ("ObjCDirect", 1 << 11),
    ],
};

fn is_type(attr: Attr) -> bool {
    is_node(attr) && attr.def().is_some_and(|def| def.mnemonic.ends_with("_type"))
}

fn is_node(attr: Attr) -> bool {
    attr.def().is_some_and(|def| DEFS.contains(&def) && def != &DI_EXPRESSION && def != &DI_GLOBAL_VARIABLE_EXPRESSION)
}

/// Whether `attr` is a subprogram or a block in one.
pub fn is_local_scope(attr: Attr) -> bool {
    [&DI_SUBPROGRAM, &DI_LEXICAL_BLOCK, &DI_LEXICAL_BLOCK_FILE].into_iter().any(|def| attr.is(def))
}

/// The `#llvm.di_subprogram` that a function's location carries.
pub fn subprogram(loc: Loc) -> Option<Attr> {
    let (mut pending, mut seen) = (Vec::new(), foldhash::HashSet::default());
    let mut next = Some(loc);
    while let Some(loc) = next {
        if let LocKind::Fused { metadata: Some(scope), .. } = loc.kind()
            && scope.is(&DI_SUBPROGRAM)
        {
            return Some(scope);
        }
        pending.extend(loc.kind().children().into_iter().rev().filter(|&child| seen.insert(child)));
        next = pending.pop();
    }
    None
}

fn is_scope(attr: Attr) -> bool {
    let others = [&DI_COMMON_BLOCK, &DI_COMPILE_UNIT, &DI_FILE, &DI_MODULE, &DI_NAMESPACE];
    is_local_scope(attr) || is_type(attr) || others.into_iter().any(|def| attr.is(def))
}

const TAG: Kind = Dwarf("DW_TAG_");
const TYPE: Kind = Full(is_type);
const NODE: Kind = Full(is_node);
const NODES: Kind = List(&NODE, "", "");
const SCOPE: Kind = Full(is_scope);
const FILE: Kind = Nested(&DI_FILE);
const EXPRESSION: Kind = Nested(&DI_EXPRESSION);
/// A number, a variable or an expression.
const BOUND: Kind = Full(|_| true);

records! {
    DI_ANNOTATION("di_annotation") {
        name: Required(STRING),
        value: Required(STRING),
    }

    DI_BASIC_TYPE("di_basic_type", aliased = true) {
        tag: Optional(TAG),
        name: Required(STRING),
        sizeInBits: Optional(Unsigned),
        encoding: Optional(Dwarf("DW_ATE_")),
    }

    DI_COMMON_BLOCK("di_common_block", aliased = true) {
        scope: Required(SCOPE),
        decl: Optional(Nested(&DI_GLOBAL_VARIABLE)),
        name: Required(STRING),
        file: Optional(FILE),
        line: Optional(Unsigned),
    }

    DI_COMPILE_UNIT("di_compile_unit", aliased = true) {
        id: Required(DISTINCT),
        sourceLanguage: Required(Dwarf("DW_LANG_")),
        file: Required(FILE),
        producer: Optional(STRING),
        isOptimized: Required(Bool),
        emissionKind: Required(Choice(&["None", "Full", "LineTablesOnly", "DebugDirectivesOnly"])),
        nameTableKind: Optional(Choice(&["Default", "GNU", "None", "Apple"])),
        splitDebugFilename: Optional(STRING),
    }

    /// One with `isRecSelf` stands for the enclosing one that has the same `recId`.
    DI_COMPOSITE_TYPE("di_composite_type", aliased = true) {
        recId: Optional(DISTINCT),
        isRecSelf: Optional(Bool),
        tag: Optional(TAG),
        name: Optional(STRING),
        file: Optional(FILE),
        line: Optional(Unsigned),
        scope: Optional(SCOPE),
        baseType: Optional(TYPE),
        flags: Optional(Flags(&DI_FLAGS)),
        sizeInBits: Optional(Unsigned),
        alignInBits: Optional(Unsigned),
        dataLocation: Optional(EXPRESSION),
        rank: Optional(EXPRESSION),
        allocated: Optional(EXPRESSION),
        associated: Optional(EXPRESSION),
        elements: Optional(NODES),
    }

    DI_DERIVED_TYPE("di_derived_type", aliased = true) {
        tag: Optional(TAG),
        name: Optional(STRING),
        baseType: Optional(TYPE),
        sizeInBits: Optional(Unsigned),
        alignInBits: Optional(Unsigned),
        offsetInBits: Optional(Unsigned),
        dwarfAddressSpace: Optional(ExplicitUnsigned),
        extraData: Optional(NODE),
    }

    DI_EXPRESSION("di_expression", style = Style::Positional("")) {
        operations: Optional(List(&Operation, "[", "]")),
    }

    DI_FILE("di_file", aliased = true, style = Style::Positional(" in ")) {
        name: Required(STRING),
        directory: Required(STRING),
    }

    DI_GENERIC_SUBRANGE("di_generic_subrange") {
        count: Optional(BOUND),
        lowerBound: Required(BOUND),
        upperBound: Optional(BOUND),
        stride: Required(BOUND),
    }

    DI_GLOBAL_VARIABLE("di_global_variable", aliased = true) {
        scope: Optional(SCOPE),
        name: Optional(STRING),
        linkageName: Optional(STRING),
        file: Required(FILE),
        line: Required(Unsigned),
        type: Required(TYPE),
        isLocalToUnit: Optional(Bool),
        isDefined: Optional(Bool),
        alignInBits: Optional(Unsigned),
    }

    DI_GLOBAL_VARIABLE_EXPRESSION("di_global_variable_expression", aliased = true) {
        var: Required(Nested(&DI_GLOBAL_VARIABLE)),
        expr: Optional(EXPRESSION),
    }

    DI_IMPORTED_ENTITY("di_imported_entity", aliased = true) {
        tag: Optional(TAG),
        scope: Required(SCOPE),
        entity: Required(NODE),
        file: Optional(FILE),
        line: Optional(Unsigned),
        name: Optional(STRING),
        elements: Optional(NODES),
    }

    DI_LABEL("di_label", aliased = true) {
        scope: Required(SCOPE),
        name: Optional(STRING),
        file: Optional(FILE),
        line: Optional(Unsigned),
    }

    DI_LEXICAL_BLOCK("di_lexical_block", aliased = true) {
        scope: Required(SCOPE),
        file: Optional(FILE),
        line: Optional(Unsigned),
        column: Optional(Unsigned),
    }

    DI_LEXICAL_BLOCK_FILE("di_lexical_block_file", aliased = true) {
        scope: Required(SCOPE),
        file: Optional(FILE),
        discriminator: Required(Unsigned),
    }

    DI_LOCAL_VARIABLE("di_local_variable", aliased = true) {
        scope: Required(SCOPE),
        name: Optional(STRING),
        file: Optional(FILE),
        line: Optional(Unsigned),
        arg: Optional(Unsigned),
        alignInBits: Optional(Unsigned),
        type: Optional(TYPE),
        flags: Optional(Flags(&DI_FLAGS)),
    }

    DI_MODULE("di_module", aliased = true) {
        file: Optional(FILE),
        scope: Optional(SCOPE),
        name: Optional(STRING),
        configMacros: Optional(STRING),
        includePath: Optional(STRING),
        apinotes: Optional(STRING),
        line: Optional(Unsigned),
        isDecl: Optional(Bool),
    }

    DI_NAMESPACE("di_namespace", aliased = true) {
        name: Optional(STRING),
        scope: Optional(SCOPE),
        exportSymbols: Required(Bool),
    }

    /// The result type of a subroutine that has none.
    DI_NULL_TYPE("di_null_type", aliased = true, style = Style::NamedOrBare) {}

    DI_STRING_TYPE("di_string_type", aliased = true) {
        tag: Optional(TAG),
        name: Required(STRING),
        sizeInBits: Optional(Unsigned),
        alignInBits: Optional(Unsigned),
        stringLength: Optional(NODE),
        stringLengthExp: Optional(EXPRESSION),
        stringLocationExp: Optional(EXPRESSION),
        encoding: Optional(Dwarf("DW_ATE_")),
    }

    DI_SUBPROGRAM("di_subprogram", aliased = true) {
        recId: Optional(DISTINCT),
        isRecSelf: Optional(Bool),
        id: Optional(DISTINCT),
        compileUnit: Optional(Nested(&DI_COMPILE_UNIT)),
        scope: Optional(SCOPE),
        name: Optional(STRING),
        linkageName: Optional(STRING),
        file: Optional(FILE),
        line: Optional(Unsigned),
        scopeLine: Optional(Unsigned),
        subprogramFlags: Optional(Flags(&SUBPROGRAM_FLAGS)),
        type: Optional(Nested(&DI_SUBROUTINE_TYPE)),
        retainedNodes: Optional(NODES),
        annotations: Optional(NODES),
    }

    DI_SUBRANGE("di_subrange") {
        count: Optional(BOUND),
        lowerBound: Optional(BOUND),
        upperBound: Optional(BOUND),
        stride: Optional(BOUND),
    }

    DI_SUBROUTINE_TYPE("di_subroutine_type", aliased = true) {
        callingConvention: Optional(Dwarf("DW_CC_")),
        types: Optional(List(&TYPE, "", "")),
    }
}
