//! Writes the implementations.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, parse_quote};

use crate::model::{Carry, Field, Shape, Type, Variant};

pub fn reflect(ty: &Type) -> TokenStream {
    let ident = &ty.input.ident;
    let krate = ty.options.krate.clone().unwrap_or_else(|| parse_quote!(rekindle_api));
    let generics = bounded(ty);
    let (params, args, bounds) = generics.split_for_impl();
    let identity = identity(ty);
    let arguments = arguments(ty);
    let describe = describe(ty);
    let (encode, decode, swap_hidden) = match &ty.shape {
        Shape::Struct(fields) => struct_methods(fields),
        Shape::Enum(variants) => enum_methods(variants),
    };
    let dismantle = dismantle(ty);
    let listing = generics.params.is_empty().then(|| listing(ident));
    quote! {
        const _: () = {
            use #krate::__derive as __rk;

            const __IDENTITY: __rk::Identity = #identity;

            #[automatically_derived]
            unsafe impl #params __rk::Reflect for #ident #args #bounds {
                fn type_name() -> ::std::string::String {
                    __IDENTITY.name(&[#(#arguments),*])
                }

                fn describe(__schema: &mut __rk::Describer) -> __rk::Described {
                    #describe.formerly(&__IDENTITY)
                }

                fn encode(&self, __out: &mut __rk::Writer) {
                    #encode
                }

                fn decode(
                    __input: &mut __rk::Reader<'_>,
                ) -> ::core::result::Result<Self, __rk::Error> {
                    #decode
                }

                #swap_hidden

                #dismantle
            }

            #[automatically_derived]
            impl #params __rk::Component for #ident #args #bounds {}

            #listing
        };
    }
}

/// A constructor that enters the type in its library's catalogue.
fn listing(ident: &syn::Ident) -> TokenStream {
    quote! {
        #[used]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        #[cfg_attr(
            target_vendor = "apple",
            unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
        )]
        #[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
        static __CONSTRUCTOR: extern "C" fn() = {
            extern "C" fn __enter() {
                static __LISTED: __rk::Listed = __rk::Listed::new::<#ident>(__IDENTITY);
                __LISTED.enter();
            }
            __enter
        };
    }
}

fn bounded(ty: &Type) -> Generics {
    let mut generics = ty.input.generics.clone();
    if generics.params.is_empty() {
        return generics;
    }
    let params: Vec<_> = generics.type_params().map(|param| param.ident.clone()).collect();
    let bounds = &mut generics.make_where_clause().predicates;
    for param in params {
        bounds.push(parse_quote!(#param: __rk::Reflect));
    }
    for Field { ty, carry, .. } in ty.fields() {
        match carry {
            Carry::Reflect => {}
            Carry::Skip => bounds.push(parse_quote!(#ty: __rk::Skipped)),
            Carry::Serde => bounds.push(parse_quote!(#ty: __rk::Serde)),
        }
    }
    if ty.options.default {
        bounds.push(parse_quote!(Self: ::core::default::Default));
    }
    generics
}

fn identity(ty: &Type) -> TokenStream {
    let ident = syn::ext::IdentExt::unraw(&ty.input.ident).to_string();
    let chosen = ty.options.name.as_deref().unwrap_or_default();
    let was = &ty.options.was;
    quote! {
        __rk::Identity {
            module: ::core::module_path!(),
            ident: #ident,
            chosen: #chosen,
            was: &[#(#was),*],
        }
    }
}

fn arguments(ty: &Type) -> Vec<TokenStream> {
    let argument = |param: &GenericParam| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            Some(quote!(<#ident as __rk::Reflect>::type_name()))
        }
        GenericParam::Const(syn::ConstParam { ident, .. }) => {
            Some(quote!(::std::string::ToString::to_string(&#ident)))
        }
        GenericParam::Lifetime(_) => None,
    };
    ty.input.generics.params.iter().filter_map(argument).collect()
}

fn describe(ty: &Type) -> TokenStream {
    let shape = match &ty.shape {
        Shape::Struct(fields) => {
            let fields = describe_fields(fields, true);
            quote!(__rk::Described::structure(#fields))
        }
        Shape::Enum(variants) => {
            let repr = representation(&ty.repr, variants);
            let variants = variants.iter().map(|Variant { name, was, fields, .. }| {
                let fields = describe_fields(fields, false);
                quote!(__rk::variant(#name, &[#(#was),*], #fields))
            });
            quote!(__rk::Described::enumeration(::std::vec![#(#variants),*], #repr))
        }
    };
    let hides = ty.fields().iter().any(|field| field.carry == Carry::Skip);
    let default = if ty.options.default {
        let (ident, args) = (&ty.input.ident, ty.input.generics.split_for_impl().1);
        quote!(::core::option::Option::Some(<#ident #args as __rk::Defaulted>::pack))
    } else {
        default_if_any(&quote!(Self), &quote!(__rk::ByReflect))
    };
    let hook = ty.options.migrate.as_ref().map(|hook| {
        let name = hook.segments.last().map(|last| last.ident.to_string());
        quote_spanned! {hook.span()=>
            .migrating(#name, |__old, __out| __rk::run_hook::<Self>(#hook, __old, __out))
        }
    });
    quote!(#shape.hiding(#hides).defaulting(#default) #hook)
}

/// Text that differs between two enums of one shape whose tags are stored differently.
fn representation(repr: &str, variants: &[Variant]) -> TokenStream {
    let integer = repr
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| word.starts_with(['u', 'i']))
        .unwrap_or("isize");
    let integer = syn::Ident::new(integer, Span::call_site());
    let tags = variants.iter().enumerate().filter_map(|(index, variant)| {
        let value = variant.discriminant.as_ref()?;
        Some(quote!((#index, { let __tag: #integer = #value; __tag as i128 })))
    });
    quote!(__rk::representation(#repr, &[#(#tags),*]))
}

fn default_if_any(ty: &TokenStream, packing: &TokenStream) -> TokenStream {
    quote!({
        use __rk::{HasDefault as _, LacksDefault as _};
        (&__rk::Probe::<#ty, #packing>::NEW).default_packer()
    })
}

/// Like all that names a field's type, it says `<Type as Trait>`. The compiler then reports a type
/// without the trait once, at the field.
fn describe_fields(fields: &[Field], with_offsets: bool) -> TokenStream {
    let described = carried(fields).map(|Field { member, name, ty, was, carry }| {
        let node = if *carry == Carry::Serde {
            let default = default_if_any(&quote!(#ty), &quote!(__rk::BySerde));
            quote!(<#ty as __rk::Serde>::node_in(__schema, #default))
        } else {
            quote!(<#ty as __rk::Reflect>::node_in(__schema))
        };
        let offset =
            if with_offsets { quote!(::core::mem::offset_of!(Self, #member)) } else { quote!(0) };
        quote!(__rk::field(#name, &[#(#was),*], #node, #offset))
    });
    quote!(::std::vec![#(#described),*])
}

fn carried<'a, 'b>(fields: &'a [Field<'b>]) -> impl Iterator<Item = &'a Field<'b>> {
    fields.iter().filter(|field| field.carry != Carry::Skip)
}

/// A pattern that binds the carried fields, and the statements that pack them.
fn encode_fields(fields: &[Field]) -> (TokenStream, TokenStream) {
    let (mut pattern, mut body) = (TokenStream::new(), TokenStream::new());
    for (index, Field { member, ty, carry, .. }) in carried(fields).enumerate() {
        let binding = format_ident!("__field{index}");
        pattern.extend(quote!(#member: #binding,));
        body.extend(if *carry == Carry::Serde {
            quote!(<#ty as __rk::Serde>::pack(#binding, __out);)
        } else {
            quote!(<#ty as __rk::Reflect>::encode(#binding, __out);)
        });
    }
    (quote!({ #pattern .. }), body)
}

fn decode_fields(fields: &[Field]) -> TokenStream {
    let values = fields.iter().map(|Field { member, ty, carry, .. }| match carry {
        Carry::Reflect => quote!(#member: <#ty as __rk::Reflect>::decode(__input)?),
        Carry::Serde => quote!(#member: <#ty as __rk::Serde>::unpack(__input)?),
        Carry::Skip => quote!(#member: <#ty as __rk::Skipped>::fresh()),
    });
    quote!({ #(#values),* })
}

fn struct_methods(fields: &[Field]) -> (TokenStream, TokenStream, TokenStream) {
    let (pattern, body) = encode_fields(fields);
    let values = decode_fields(fields);
    let (pad, unpad) = match carried(fields).next() {
        Some(_) => Default::default(),
        None => (quote!(__out.nothing();), quote!(__input.nothing()?;)),
    };
    let swaps = fields.iter().map(|Field { member, ty, carry, .. }| match carry {
        Carry::Skip => quote!(::core::mem::swap(&mut self.#member, &mut __other.#member);),
        Carry::Reflect => {
            quote!(<#ty as __rk::Reflect>::swap_hidden(&mut self.#member, &mut __other.#member);)
        }
        Carry::Serde => TokenStream::new(),
    });
    (
        quote!(let Self #pattern = self; #body #pad),
        quote!(#unpad ::core::result::Result::Ok(Self #values)),
        quote!(fn swap_hidden(&mut self, __other: &mut Self) { #(#swaps)* }),
    )
}

fn enum_methods(variants: &[Variant]) -> (TokenStream, TokenStream, TokenStream) {
    let encode = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let (pattern, body) = encode_fields(fields);
        quote!(Self::#ident #pattern => { __out.number(#index); #body })
    });
    let decode = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let values = decode_fields(fields);
        quote!(#index => ::core::result::Result::Ok(Self::#ident #values),)
    });
    let subject = if variants.is_empty() { quote!(*self) } else { quote!(self) };
    (
        quote!(match #subject { #(#encode)* }),
        quote! {
            match __input.number()? {
                #(#decode)*
                __tag => ::core::result::Result::Err(__rk::no_variant(__tag)),
            }
        },
        TokenStream::new(),
    )
}

/// A type with skipped fields keeps the method's default, which drops it: its `Drop` may be what
/// releases them.
fn dismantle(ty: &Type) -> TokenStream {
    if ty.fields().iter().any(|field| field.carry == Carry::Skip) {
        return TokenStream::new();
    }
    let arm = |path: TokenStream, fields: &[Field]| {
        let (mut pattern, mut body) = (TokenStream::new(), TokenStream::new());
        for (index, Field { member, ty, carry, .. }) in fields.iter().enumerate() {
            let binding = format_ident!("__field{index}");
            pattern.extend(quote!(#member: ref mut #binding,));
            body.extend(if *carry == Carry::Serde {
                quote!(::core::ptr::drop_in_place(#binding);)
            } else {
                quote!(<#ty as __rk::Reflect>::dismantle(#binding);)
            });
        }
        quote!(#path { #pattern } => { #body })
    };
    let arms: TokenStream = match &ty.shape {
        Shape::Struct(fields) => arm(quote!(Self), fields),
        Shape::Enum(variants) => variants
            .iter()
            .map(|Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields))
            .collect(),
    };
    quote! {
        unsafe fn dismantle(__value: *mut Self) {
            // SAFETY: each field is dismantled once, and the value is not used again.
            unsafe { match *__value { #arms } }
        }
    }
}
