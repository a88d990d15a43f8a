//! Reading the structs in `ops!`.

use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, ItemStruct, LitStr, Meta, Result, Token};

use crate::fields::{Arity, Field, Role};
use crate::suggestion;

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
    /// The pieces of the format; none if there is no format.
    pub format: Vec<LitStr>,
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
                self.format = pieces.into_iter().collect();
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
                let hint = suggestion(&key.to_string(), ["traits", "parent", "implements"].iter().chain(&KEYS));
                return Err(Error::new_spanned(&key, format!("`{key}` is not a setting of an op{hint}")));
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
        shape.check(&item.generics).map(|()| shape)
    }

    fn check(&self, generics: &syn::Generics) -> Result<()> {
        let roles = [(Role::Result, "results"), (Role::Region, "regions"), (Role::Successor, "successors")];
        if let Some((second, sort)) = roles.iter().find_map(|&(role, sort)| Some((self.varying(role).nth(1)?, sort))) {
            return Err(Error::new_spanned(&second.ident, format!("only one field of {sort} may vary in length")));
        }
        if self.prop_names.len() > 64 || generics.params.len() > 4 {
            return Err(Error::new_spanned(&self.ident, "an op may have at most 64 properties and 4 type variables"));
        }
        if let Some(ident) = generics.type_params().find(|variable| variable.bounds.len() != 1).map(|it| &it.ident) {
            return Err(Error::new_spanned(ident, format!("`{ident}` needs one type class, as in `{ident}: AnyType`")));
        }
        for field in &self.fields {
            let is_namesake = |other: &Field| other.name == field.name && other.ident != field.ident;
            if field.role == Role::Prop && self.with_role(Role::Prop).any(is_namesake) {
                return Err(Error::new_spanned(&field.ident, format!("two properties are called \"{}\"", field.name)));
            }
            for source in field.derivation.iter().flat_map(|(_, sources)| sources) {
                self.refer(source, &[Role::Operand, Role::Result, Role::Prop], "an operand, a result or a property")?;
            }
            for (name, (role, what)) in
                field.passes.iter().zip([(Role::Operand, "an operand"), (Role::Prop, "a property")])
            {
                self.refer(name, &[role], what)?;
            }
        }
        Ok(())
    }

    /// Checks that `name` is a field with one of `roles`, which `what` describes.
    fn refer(&self, name: &Ident, roles: &[Role], what: &str) -> Result<()> {
        match self.field(&name.to_string()) {
            Ok(field) if roles.contains(&field.role) => Ok(()),
            Ok(_) => Err(Error::new_spanned(name, format!("`{name}` must be {what}"))),
            Err(message) => Err(Error::new_spanned(name, message)),
        }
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

    /// The error is a message.
    pub fn field(&self, name: &str) -> std::result::Result<&Field, String> {
        self.fields.iter().find(|field| field.ident == name).ok_or_else(|| {
            let hint = suggestion(name, self.fields.iter().map(|field| field.ident.to_string()));
            format!("`{}` has no field `{name}`{hint}", self.ident)
        })
    }

    /// A field that [`Shape::parse`] has checked.
    pub fn known(&self, name: &Ident) -> &Field {
        self.fields.iter().find(|field| field.ident == *name).expect("references were checked")
    }
}

/// The `Shape` of `struct Member(Shape);`.
pub fn shape_of(item: &ItemStruct) -> Option<&Ident> {
    let syn::Fields::Unnamed(fields) = &item.fields else { return None };
    let syn::Type::Path(path) = &fields.unnamed.first()?.ty else { return None };
    path.path.get_ident()
}

/// What follows the dialect must also serve as the name of the op's builder.
fn is_op_name(name: &str) -> bool {
    let Some((_, rest)) = name.split_once('.') else { return false };
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    is_plain && rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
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
        let wanted = shape_of(item).unwrap_or(&item.ident);
        let shape = shapes.iter().find(|shape| shape.ident == *wanted);
        let shape = shape.ok_or_else(|| {
            Error::new_spanned(&item.ident, "expected `{ fields }`, or `(Shape)` with a shape declared above")
        })?;
        let mut settings = shape.settings.clone();
        if is_member {
            (settings.name, settings.docs) = (None, Vec::new());
            item.attrs.iter().try_for_each(|attribute| settings.apply(attribute))?;
        }
        match settings.name.clone() {
            Some(name) if !is_op_name(&name.value()) => {
                Err(Error::new_spanned(name, "expected a name of the form \"dialect.op\", in letters, digits and `_`"))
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
