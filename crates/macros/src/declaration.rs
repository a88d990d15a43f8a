//! Reading the structs in `ops!`.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, ItemStruct, LitStr, Meta, Result, Token};

use crate::fields::{Arity, Field, Role};

/// The keys that `#[op(key = ...)]` takes.
const KEYS: [&str; 11] = [
    "constant",
    "default_dialect",
    "effects",
    "fold",
    "names",
    "parse",
    "print",
    "terminator",
    "verify",
    "verify_regions",
    "verify_symbols",
];

const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// What `#[op(...)]`, `#[format(...)]` and doc comments say.
#[derive(Clone, Default)]
pub struct Settings {
    pub name: Option<LitStr>,
    pub docs: Vec<Attribute>,
    pub format: Option<(String, Span)>,
    pub traits: Vec<Expr>,
    pub parents: Vec<Expr>,
    pub interfaces: Vec<Expr>,
    values: Vec<(Ident, Expr)>,
}

impl Settings {
    pub fn get(&self, key: &str) -> Option<&Expr> {
        self.values.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    fn apply(&mut self, attribute: &Attribute) -> Result<()> {
        match attribute.path().require_ident()?.to_string().as_str() {
            "doc" => self.docs.push(attribute.clone()),
            "format" => {
                let pieces = attribute.parse_args_with(Punctuated::<LitStr, Token![,]>::parse_separated_nonempty)?;
                self.format = Some((pieces.iter().map(LitStr::value).collect::<Vec<_>>().join(" "), pieces[0].span()));
            }
            "op" => attribute.parse_args_with(|input: syn::parse::ParseStream<'_>| {
                if input.peek(LitStr) {
                    self.name = Some(input.parse()?);
                    input.parse::<Option<Token![,]>>()?;
                }
                Punctuated::<Meta, Token![,]>::parse_terminated(input)?
                    .into_iter()
                    .try_for_each(|meta| self.apply_setting(meta))
            })?,
            _ => return Err(Error::new_spanned(attribute, "expected #[op(...)], #[format(...)] or a doc comment")),
        }
        Ok(())
    }

    fn apply_setting(&mut self, meta: Meta) -> Result<()> {
        let key = meta.path().require_ident()?.clone();
        let list = match key.to_string().as_str() {
            "traits" => &mut self.traits,
            "parent" => &mut self.parents,
            "implements" => &mut self.interfaces,
            name if KEYS.contains(&name) => {
                self.values.push((key, meta.require_name_value()?.value.clone()));
                return Ok(());
            }
            _ => {
                return Err(Error::new_spanned(
                    key,
                    format!("expected traits(...), parent(...), implements(...) or one of: {}", KEYS.join(", ")),
                ));
            }
        };
        list.extend(meta.require_list()?.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?);
        Ok(())
    }
}

/// A struct with named fields: one op, or the fields and settings that several share.
pub struct Shape {
    pub ident: Ident,
    pub settings: Settings,
    pub fields: Vec<Field>,
    /// The names of its properties, sorted; that of the segment sizes has no field.
    pub prop_names: Vec<String>,
}

impl Shape {
    pub fn parse(item: &ItemStruct) -> Result<Shape> {
        let mut settings = Settings::default();
        item.attrs.iter().try_for_each(|attribute| settings.apply(attribute))?;
        let fields = item.fields.iter().map(|field| Field::parse(field, &item.generics)).collect::<Result<_>>()?;
        let mut shape = Shape { ident: item.ident.clone(), settings, fields, prop_names: Vec::new() };
        shape.prop_names = shape.with_role(Role::Prop).map(|field| field.name.clone()).collect();
        shape.prop_names.extend((shape.varying(Role::Operand).count() > 1).then(|| SEGMENT_SIZES.to_owned()));
        shape.prop_names.sort();
        for position in 0..shape.fields.len() {
            let field = &shape.fields[position];
            shape.fields[position].index = match field.role {
                Role::Prop => shape.prop_names.partition_point(|name| *name < field.name),
                role => shape.fields[..position].iter().filter(|other| other.role == role).count(),
            } as u8;
        }
        if let Some(second) =
            [Role::Result, Role::Region, Role::Successor].into_iter().find_map(|role| shape.varying(role).nth(1))
        {
            return Err(Error::new_spanned(&second.ident, "only one field of this sort may vary in length"));
        }
        if shape.prop_names.len() > 64 || item.generics.params.len() > 4 {
            return Err(Error::new_spanned(&item.ident, "an op may have at most 64 properties and 4 type variables"));
        }
        for field in &shape.fields {
            let sources = field.derivation.iter().flat_map(|(_, sources)| sources);
            sources.chain(&field.passes).try_for_each(|name| shape.field(&name.to_string(), name.span()).map(drop))?;
        }
        Ok(shape)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.role == role)
    }

    pub fn varying(&self, role: Role) -> impl Iterator<Item = &Field> {
        self.with_role(role).filter(|field| field.arity != Arity::One)
    }

    /// The position of the property that holds the operand segment sizes.
    pub fn segments(&self) -> Option<u8> {
        self.prop_names.iter().position(|name| name == SEGMENT_SIZES).map(|index| index as u8)
    }

    pub fn field(&self, name: &str, span: Span) -> Result<&Field> {
        self.fields
            .iter()
            .find(|field| field.ident == name)
            .ok_or_else(|| Error::new(span, format!("`{}` has no field `{name}`", self.ident)))
    }

    /// A field that [`Shape::parse`] has checked.
    pub fn known(&self, name: &Ident) -> &Field {
        self.fields.iter().find(|field| field.ident == *name).expect("references were checked")
    }
}

/// One op.
pub struct Declaration<'a> {
    pub ident: Ident,
    pub name: LitStr,
    pub shape: &'a Shape,
    pub settings: Settings,
}

impl<'a> Declaration<'a> {
    /// `None` for a shape that is not itself an op.
    pub fn parse(item: &ItemStruct, shapes: &'a [Shape]) -> Result<Option<Declaration<'a>>> {
        let is_member = matches!(item.fields, syn::Fields::Unnamed(_));
        let shape = match item.fields.iter().next().map(|field| &field.ty) {
            Some(syn::Type::Path(path)) if is_member => shapes.iter().find(|shape| path.path.is_ident(&shape.ident)),
            _ => shapes.last().filter(|shape| shape.ident == item.ident),
        };
        let shape = shape.ok_or_else(|| {
            Error::new_spanned(&item.ident, "expected `{ fields }`, or `(Shape)` with a shape declared above")
        })?;
        let mut settings = shape.settings.clone();
        if is_member {
            (settings.name, settings.docs) = (None, Vec::new());
            item.attrs.iter().try_for_each(|attribute| settings.apply(attribute))?;
        }
        match settings.name.clone() {
            Some(name) if !name.value().contains('.') => {
                Err(Error::new_spanned(name, "expected a name of the form \"dialect.op\""))
            }
            Some(name) => Ok(Some(Declaration { ident: item.ident.clone(), name, shape, settings })),
            None if is_member => Err(Error::new_spanned(&item.ident, "expected #[op(\"dialect.name\")]")),
            None => Ok(None),
        }
    }

    /// Whether it wraps a shape that it shares with other ops.
    pub fn is_member(&self) -> bool {
        self.ident != self.shape.ident
    }
}
