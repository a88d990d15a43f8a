//! The fields of a declaration: operands, results, properties, regions and successors.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, GenericArgument, Ident, LitStr, Result, Token, Type};

use crate::{blamed_on, suggestion};

/// Each attribute that suits only some fields, and which those are.
const ATTRIBUTES: [(&str, &str); 7] = [
    ("blocks", "a Region"),
    ("build", "a Prop or a Flag"),
    ("default", "a Prop"),
    ("name", "a Prop or a Flag"),
    ("passes", "a Successor"),
    ("ssa", "a Def"),
    ("ty", "an Operand or a Def"),
];

const EFFECTS: [&str; 4] = ["allocate", "free", "read", "write"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Operand,
    Result,
    Prop,
    Region,
    Successor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

pub struct Field {
    pub ident: Ident,
    /// What the text calls it.
    pub name: String,
    pub docs: Vec<Attribute>,
    pub role: Role,
    pub arity: Arity,
    /// Its position among the fields of its role.
    pub index: u8,
    /// The type class or attribute class.
    pub class: TokenStream,
    /// The one type allowed, from `Operand<{ expression }>`.
    pub exact: Option<Expr>,
    pub variable: Option<u8>,
    /// A function, and the fields from which it works out this one's type.
    pub derivation: Option<(Expr, Vec<Ident>)>,
    pub default: Option<Expr>,
    /// A unit attribute, read as a `bool`.
    pub is_flag: bool,
    /// The short builder takes it although it could be left out.
    pub in_builder: bool,
    pub effects: Vec<Ident>,
    pub ssa_name: Option<LitStr>,
    /// The allowed numbers of blocks.
    pub blocks: Option<Expr>,
    /// For a successor, the operand field passed to it, and the property that divides that.
    pub passes: Vec<Ident>,
}

/// The last segment of a type's path, and its one generic argument.
fn split(ty: &Type) -> Option<(String, Option<&GenericArgument>)> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last()?;
    let argument = match &segment.arguments {
        syn::PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    };
    Some((segment.ident.to_string(), argument))
}

impl Field {
    pub fn parse(field: &syn::Field, generics: &syn::Generics) -> Result<Field> {
        const EXPECTED: &str =
            "expected Operand<_>, Def<_>, Prop<_>, Flag, Region or Successor, perhaps in an Option or a Vec";
        let unknown = || Error::new_spanned(&field.ty, EXPECTED);
        let (arity, (keyword, argument)) = match split(&field.ty).ok_or_else(unknown)? {
            (wrapper, Some(GenericArgument::Type(inner))) if wrapper == "Option" => {
                (Arity::Optional, split(inner).ok_or_else(unknown)?)
            }
            (wrapper, Some(GenericArgument::Type(inner))) if wrapper == "Vec" => {
                (Arity::Many, split(inner).ok_or_else(unknown)?)
            }
            plain => (Arity::One, plain),
        };
        let role = match (keyword.as_str(), argument.is_some(), arity) {
            ("Operand", true, _) => Role::Operand,
            ("Def", true, _) => Role::Result,
            ("Prop", true, Arity::One | Arity::Optional) | ("Flag", false, Arity::One) => Role::Prop,
            ("Region", false, Arity::One | Arity::Many) => Role::Region,
            ("Successor", false, Arity::One | Arity::Many) => Role::Successor,
            _ => return Err(unknown()),
        };
        let ident = field.ident.clone().expect("the fields are named");
        if ident == "id" {
            return Err(Error::new_spanned(
                ident,
                "`id` is the op itself; call the field something else and add #[name(\"id\")]",
            ));
        }
        let class = argument.to_token_stream();
        let variable = generics.type_params().enumerate().find(|(_, parameter)| parameter.ident == class.to_string());
        if role == Role::Prop && variable.is_some() {
            let message = "a Prop takes an attribute class, such as I64Attr or TypeAttr, and not a type variable";
            return Err(Error::new_spanned(&field.ty, message));
        }
        let mut parsed = Field {
            name: ident.to_string().trim_start_matches("r#").to_owned(),
            ident,
            docs: Vec::new(),
            role,
            arity,
            index: 0,
            exact: argument.and_then(exact_type),
            class: variable.map_or(class, |(_, parameter)| parameter.bounds.to_token_stream()),
            variable: variable.map(|(index, _)| index as u8),
            derivation: None,
            default: None,
            is_flag: keyword == "Flag",
            in_builder: false,
            effects: Vec::new(),
            ssa_name: None,
            blocks: None,
            passes: Vec::new(),
        };
        field.attrs.iter().try_for_each(|attribute| parsed.apply(attribute))?;
        Ok(parsed)
    }

    fn apply(&mut self, attribute: &Attribute) -> Result<()> {
        let key = attribute.path().require_ident()?;
        let is_value = matches!(self.role, Role::Operand | Role::Result);
        match (key.to_string().as_str(), self.role) {
            ("doc", _) => self.docs.push(attribute.clone()),
            ("name", Role::Prop) => self.name = attribute.parse_args::<LitStr>()?.value(),
            ("default", Role::Prop) if !self.is_flag => self.default = Some(attribute.parse_args()?),
            ("build", Role::Prop) => self.in_builder = true,
            ("ssa", Role::Result) => self.ssa_name = Some(attribute.parse_args()?),
            ("blocks", Role::Region) => self.blocks = Some(attribute.parse_args()?),
            ("passes", Role::Successor) => {
                self.passes =
                    attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?.into_iter().collect()
            }
            (effect, _) if EFFECTS.contains(&effect) => {
                self.effects.push(Ident::new(&effect.to_uppercase(), key.span()))
            }
            ("ty", _) if is_value => {
                let call: syn::ExprCall = attribute.parse_args()?;
                self.derivation = Some((
                    *call.func,
                    call.args.iter().map(|argument| syn::parse2(argument.to_token_stream())).collect::<Result<_>>()?,
                ));
            }
            (name, _) => {
                let message = match ATTRIBUTES.iter().find(|(known, _)| *known == name) {
                    Some((_, sort)) => format!("`#[{key}]` goes only on {sort}"),
                    None => {
                        let hint = suggestion(name, ATTRIBUTES.map(|(known, _)| known).iter().chain(&EFFECTS));
                        format!("`{key}` is not an attribute of a field{hint}")
                    }
                };
                return Err(Error::new_spanned(key, message));
            }
        }
        Ok(())
    }

    /// An expression for its `Field`.
    pub fn reference(&self, ir: &TokenStream) -> TokenStream {
        let index = self.index;
        match self.role {
            Role::Operand => quote!(#ir::Field::Operand(#index)),
            Role::Result => quote!(#ir::Field::Result(#index)),
            Role::Prop => quote!(#ir::Field::Prop(#index)),
            Role::Region => quote!(#ir::Field::Region(#index)),
            Role::Successor => quote!(#ir::Field::Successor(#index)),
        }
    }

    pub fn attr_class(&self, ir: &TokenStream) -> TokenStream {
        if self.is_flag { quote!(#ir::class::UnitAttr) } else { self.class.clone() }
    }

    /// `<Class as AttrClass>`, for a property.
    pub fn as_attr_class(&self, ir: &TokenStream) -> TokenStream {
        let class = self.attr_class(ir);
        blamed_on(&class, quote!(<#class as #ir::AttrClass>))
    }

    /// The Rust type of a property's value.
    pub fn prop_type(&self, ir: &TokenStream, lifetime: TokenStream) -> TokenStream {
        let class = self.as_attr_class(ir);
        blamed_on(&self.class, quote!(#class::Value<#lifetime>))
    }

    /// Whether the Rust value of a property is an `Option`.
    pub fn reads_as_option(&self) -> bool {
        self.arity == Arity::Optional && self.default.is_none()
    }

    pub fn is_required_prop(&self) -> bool {
        self.role == Role::Prop && self.arity == Arity::One && self.default.is_none() && !self.is_flag
    }
}

/// The expression in `{ expression }`, without the braces.
fn exact_type(argument: &GenericArgument) -> Option<Expr> {
    let GenericArgument::Const(Expr::Block(block)) = argument else { return None };
    match &block.block.stmts[..] {
        [syn::Stmt::Expr(expression, None)] => Some(expression.clone()),
        _ => Some(Expr::Block(block.clone())),
    }
}
