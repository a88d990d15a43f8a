//! The fields of each kind of specialised metadata node.

use std::sync::LazyLock;

use crate::Name;

/// Each kind; its fields in the order of the text; and those that may hold nodes, in the order of LLVM's operands,
/// which decides how nodes are numbered. `!` marks a field that is required, and `=` one for which 0, `null`, `""` or
/// `false` may differ from leaving it out; what follows the `=` does not.
const KINDS: &[(&str, &str, &str)] = &[
    ("DILocation", "line= column scope! inlinedAt isImplicitCode atomGroup atomRank", "scope inlinedAt"),
    ("DILocalVariable", "name arg scope! file line type flags align annotations", "scope file type annotations"),
    (
        "DIDerivedType",
        "tag! name scope file line baseType! size align offset flags extraData dwarfAddressSpace= annotations \
         ptrAuthKey= ptrAuthIsAddressDiscriminated= ptrAuthExtraDiscriminator= ptrAuthIsaPointer= \
         ptrAuthAuthenticatesNullValues=",
        "file scope size offset baseType extraData annotations",
    ),
    (
        "DISubprogram",
        "name linkageName scope= file line type isLocal= isDefinition= scopeLine containingType virtuality \
         virtualIndex= thisAdjustment flags spFlags= isOptimized= unit templateParams declaration retainedNodes \
         thrownTypes annotations targetFuncName keyInstructions",
        "file scope type unit declaration retainedNodes containingType templateParams thrownTypes annotations",
    ),
    ("DISubroutineType", "flags cc types!", ""),
    ("DILexicalBlock", "scope! file line column", "file scope"),
    (
        "DICompositeType",
        "tag! name scope file line baseType size align offset num_extra_inhabitants flags elements runtimeLang \
         vtableHolder templateParams identifier discriminator dataLocation associated allocated rank= annotations \
         specification enumKind= bitStride",
        "file scope size offset baseType elements vtableHolder templateParams discriminator dataLocation associated \
         allocated rank annotations specification bitStride",
    ),
    ("DIAssignID", "", ""),
    ("DITemplateTypeParameter", "name type! defaulted", ""),
    ("DITemplateValueParameter", "tag=DW_TAG_template_value_parameter name type defaulted value!", "type value"),
    ("DIImportedEntity", "tag! name scope! entity file line elements", "scope entity file elements"),
    ("DIEnumerator", "name! value! isUnsigned", ""),
    ("DIBasicType", "tag=DW_TAG_base_type name size align dataSize encoding num_extra_inhabitants flags", ""),
    ("DIFile", "filename! directory! checksumkind= checksum= source=", ""),
    ("DINamespace", "name scope! exportSymbols", ""),
    ("DISubrange", "count= lowerBound= upperBound= stride=", "count lowerBound upperBound stride"),
    ("DIGenericSubrange", "count= lowerBound= upperBound= stride=", "count lowerBound upperBound stride"),
    ("DILexicalBlockFile", "scope! file discriminator!", "file scope"),
    ("DIGlobalVariableExpression", "var! expr!", "var expr"),
    (
        "DIGlobalVariable",
        "name linkageName scope= file line type isLocal= isDefinition= declaration templateParams align annotations",
        "scope file type declaration templateParams annotations",
    ),
    (
        "DICompileUnit",
        "language= sourceLanguageName= sourceLanguageVersion file! producer isOptimized= flags runtimeVersion= \
         splitDebugFilename emissionKind= enums retainedTypes globals imports macros dwoId splitDebugInlining= \
         debugInfoForProfiling nameTableKind rangesBaseAddress sysroot sdk",
        "file enums retainedTypes globals imports macros",
    ),
    ("DILabel", "scope! name! file! line! column isArtificial coroSuspendIdx=", "scope file"),
    ("DIMacro", "type! line name! value", ""),
    ("DIMacroFile", "type= line file! nodes", "file nodes"),
    ("DIModule", "scope! name! configMacros includePath apinotes file line isDecl", "file scope"),
    ("DICommonBlock", "scope! declaration= name file line", "scope declaration file"),
    ("DIObjCProperty", "name file line setter getter attributes type", "file type"),
    (
        "DIStringType",
        "tag= name stringLength stringLengthExpression stringLocationExpression size align encoding",
        "size stringLength stringLengthExpression stringLocationExpression",
    ),
    (
        "DISubrangeType",
        "name scope file line size align flags baseType lowerBound= upperBound= stride= bias=",
        "file scope size baseType lowerBound upperBound stride bias",
    ),
    ("DIFixedPointType", "tag= name size align encoding flags kind= factor= numerator= denominator=", ""),
    ("GenericDINode", "tag! header operands", ""),
];

pub(crate) struct Field {
    pub label: Name,
    /// `None` if zero, in any form, is the same as nothing.
    implied: Option<&'static str>,
}

impl Field {
    /// Whether giving it this value is the same as leaving it out.
    pub fn is_implied(&self, value: &[u8]) -> bool {
        let is_zero = || matches!(value, b"0" | b"null" | b"\"\"" | b"false" | b"DIFlagZero");
        self.implied.map_or_else(is_zero, |implied| implied.as_bytes() == value)
    }
}

pub(crate) struct Schema {
    pub kind: Name,
    pub fields: Vec<Field>,
    /// One bit for each field.
    required: u64,
    operands: Vec<&'static str>,
}

static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let schema = |&(kind, fields, operands): &(&str, &'static str, &'static str)| {
        let field = |text: &'static str| match text.split_once(['!', '=']) {
            Some((label, implied)) => Field { label: label.into(), implied: Some(implied) },
            None => Field { label: text.into(), implied: None },
        };
        Schema {
            kind: kind.into(),
            fields: fields.split_whitespace().map(field).collect(),
            required: fields.split_whitespace().rev().fold(0, |bits, text| bits << 1 | u64::from(text.ends_with('!'))),
            operands: operands.split_whitespace().collect(),
        }
    };
    KINDS.iter().map(schema).collect()
});

impl Schema {
    pub fn named(kind: &[u8]) -> Option<&'static Schema> {
        SCHEMAS.iter().find(|schema| schema.kind.as_bytes() == kind)
    }

    /// Fields mostly come in order, so the search starts at `likely`.
    pub fn position(&self, label: &[u8], likely: usize) -> Option<usize> {
        (likely..self.fields.len()).chain(0..likely).find(|&position| self.fields[position].label.as_bytes() == label)
    }

    /// `seen` has one bit for each field.
    pub fn first_missing(&self, seen: u64) -> Option<&Name> {
        self.fields.get((self.required & !seen).trailing_zeros() as usize).map(|field| &field.label)
    }

    pub fn operand_position(&self, label: &Name) -> Option<usize> {
        self.operands.iter().position(|operand| operand.as_bytes() == label.as_bytes())
    }
}
