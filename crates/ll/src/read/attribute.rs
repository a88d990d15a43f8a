use std::sync::LazyLock;

use foldhash::HashMap;

use super::lexer::{Kind, Token, decimal};
use super::{Reader, Result, error};
use crate::{Attribute, CallingConv, Name, Operation};

/// What follows the keyword of an attribute.
#[derive(Clone, Copy)]
enum Form {
    Flag,
    Int,
    Type,
    /// Numbers, strings, integer types and these words, in parentheses.
    Arguments(&'static str),
}

const FLAGS: &str = "allocalign allocptr alwaysinline argmemonly builtin cold convergent coro_elide_safe \
    coro_only_destroy_when_complete dead_on_return dead_on_unwind disable_sanitizer_instrumentation \
    fn_ret_thunk_extern hot hybrid_patchable immarg inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint inreg \
    jumptable minsize mustprogress naked nest noalias nobuiltin nocallback nocapture nocf_check nocreateundeforpoison \
    nodivergencesource noduplicate noext nofree noimplicitfloat noinline nomerge nonlazybind nonnull noprofile \
    norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind null_pointer_is_valid \
    optdebug optforfuzzing optnone optsize presplitcoroutine readnone readonly returned returns_twice safestack \
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag \
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type \
    shadowcallstack signext skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp \
    swiftasync swifterror swiftself willreturn writable writeonly zeroext";

const FORMS: &[(&str, Form)] = &[
    (FLAGS, Form::Flag),
    ("align alignstack dereferenceable dereferenceable_or_null", Form::Int),
    ("byref byval elementtype inalloca preallocated sret", Form::Type),
    ("allockind allocsize initializes range vscale_range", Form::Arguments("")),
    ("captures", Form::Arguments("none address address_is_null provenance read_provenance ret")),
    ("memory", Form::Arguments("none read write readwrite argmem inaccessiblemem errnomem target_mem0 target_mem1")),
    ("nofpclass", Form::Arguments("all nan snan qnan inf ninf pinf norm nnorm pnorm sub nsub psub zero nzero pzero")),
    ("uwtable", Form::Arguments("sync async")),
];

static KEYWORDS: LazyLock<HashMap<&[u8], (Name, Form)>> = LazyLock::new(|| {
    let each = |&(words, form): &(&'static str, Form)| {
        words.split(' ').map(move |word| (word.as_bytes(), (word.into(), form)))
    };
    FORMS.iter().flat_map(each).collect()
});

/// The name of the attribute that stands for `#7` until the groups, which come last, have been read.
static GROUP: LazyLock<Name> = LazyLock::new(|| "#".into());

fn is_argument(token: Token, words: &str) -> bool {
    let word = token.text.strip_suffix(b":").unwrap_or(token.text);
    matches!(token.kind, Kind::Int | Kind::String | Kind::Punct(b',' | b':'))
        || word.strip_prefix(b"i").and_then(decimal).is_some()
        || words.split(' ').any(|known| known.as_bytes() == word)
}

impl Reader<'_> {
    /// Those of a parameter or a result.
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while let Some(attribute) = self.attribute()? {
            attributes.push(attribute);
        }
        Ok(attributes)
    }

    /// Those of a function, a call or a variable, which may name groups.
    pub(super) fn attributes_and_groups(&mut self) -> Result<Vec<Attribute>> {
        let (mut attributes, mut groups) = (self.attributes()?, Vec::new());
        while let Some(number) = self.group_number() {
            groups.push(Attribute::Int(GROUP.clone(), number));
            attributes.extend(self.attributes()?);
        }
        // A group overrides what is written in place.
        Ok(if attributes.is_empty() { groups } else { [attributes, groups].concat() })
    }

    fn group_number(&mut self) -> Option<u64> {
        self.keyword(|text| decimal(text.strip_prefix(b"#")?))
    }

    fn attribute(&mut self) -> Result<Option<Attribute>> {
        if self.token.kind == Kind::String {
            let key = self.string_bytes()?;
            let value = if self.eat(b'=') { self.string_bytes()? } else { Default::default() };
            return Ok(Some(Attribute::String(self.names.get(key), self.names.get(value))));
        }
        if self.token.kind != Kind::Word {
            return Ok(None);
        }
        let Some((name, form)) = self.keyword(|word| KEYWORDS.get(word).cloned()) else { return Ok(None) };
        Ok(Some(match form {
            Form::Flag => Attribute::Flag(name),
            Form::Int => {
                let number = if name.as_bytes().starts_with(b"align") { Self::alignment } else { Self::unsigned };
                Attribute::Int(
                    name,
                    if self.at(b'(') {
                        self.parenthesized(number)?
                    } else {
                        self.eat(b'=');
                        number(self)?
                    },
                )
            }
            Form::Type => Attribute::Type(name, self.parenthesized(Self::any_type)?),
            Form::Arguments(_) if name.as_bytes() == b"uwtable" && !self.at(b'(') => Attribute::Flag(name),
            Form::Arguments(words) => {
                let text = self.parenthesized_text(|token| is_argument(token, words))?;
                Attribute::Arguments(name, self.names.get(text))
            }
        }))
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let offset = self.token.offset;
        Some(self.unsigned::<u64>()?)
            .filter(|align| align.is_power_of_two() && *align <= 1 << 32)
            .ok_or_else(|| error(offset, "an alignment must be a power of two, up to 2^32"))
    }

    pub(super) fn attribute_group(&mut self) -> Result {
        self.advance();
        let number = self.group_number().ok_or_else(|| self.expected("a group such as '#0'"))?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let attributes = self.attributes()?;
        self.attribute_groups.entry(number).or_default().extend(attributes);
        if self.eat(b'}') { Ok(()) } else { Err(self.expected("an attribute or '}'")) }
    }

    /// To LLVM, a group that is never defined is empty.
    pub(super) fn expand_attribute_groups(&mut self) {
        let number = |attribute: &Attribute| match attribute {
            Attribute::Int(name, number) if *name == *GROUP => Some(*number),
            _ => None,
        };
        let expand = |attributes: &mut Vec<Attribute>| {
            let Some(first) = attributes.iter().position(|attribute| number(attribute).is_some()) else { return };
            let groups: smallvec::SmallVec<[u64; 2]> = attributes.drain(first..).filter_map(|it| number(&it)).collect();
            for group in groups.iter().filter_map(|group| self.attribute_groups.get(group)) {
                attributes.extend_from_slice(group);
            }
        };
        self.module.variables.iter_mut().for_each(|variable| expand(&mut variable.attributes));
        for function in &mut self.module.functions {
            expand(&mut function.attributes.function);
            for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
                if let Operation::Call(call) | Operation::Invoke(call) | Operation::CallBr(call, _) =
                    &mut instruction.operation
                {
                    call.attributes.iter_mut().for_each(|attributes| expand(&mut attributes.function));
                }
            }
        }
    }

    pub(super) fn convention(&mut self) -> Result<CallingConv> {
        if self.eat_word("cc") {
            return self.unsigned().map(CallingConv);
        }
        if self.eat_word("riscv_vls_cc") {
            let offset = self.token.offset;
            let bits: u32 = if self.at(b'(') { self.parenthesized(Self::unsigned)? } else { 128 };
            return CallingConv::from_bytes(format!("riscv_vls_cc({bits})").as_bytes())
                .ok_or_else(|| error(offset, "the vector length must be a power of two from 32 to 65536"));
        }
        let numbered = |word: &[u8]| decimal(word.strip_prefix(b"cc")?)?.try_into().ok().map(CallingConv);
        Ok(self.keyword(|word| CallingConv::from_bytes(word).or_else(|| numbered(word))).unwrap_or_default())
    }
}
