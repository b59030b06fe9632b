//! Writes the implementations.
//!
//! A struct becomes one constant and no function, since all that is written here is expanded and checked
//! at every save. An enum's layout is the compiler's secret, so it also gets functions that pack it.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, Ident, parse_quote};

use crate::model::{Carry, Field, Shape, Type, Variant};

pub fn reflect(ty: &Type) -> TokenStream {
    let ident = &ty.input.ident;
    let krate = ty.options.krate.clone().unwrap_or_else(|| parse_quote!(rekindle_api));
    let generics = bounded(ty);
    let (params, args, bounds) = generics.split_for_impl();
    let derived = derived(ty);
    let (code, packing) = match &ty.shape {
        Shape::Struct(fields) => {
            let check = check_fields(fields);
            (quote!(#check &__rk::Code::of_struct::<Self>(#derived)), None)
        }
        Shape::Enum(variants) => {
            let methods = enum_methods(variants);
            let packing = quote! {
                #[automatically_derived]
                impl #params __rk::Packing for #ident #args #bounds { #methods }
            };
            (quote!(&__rk::Code::of_enum::<Self>(#derived)), Some(packing))
        }
    };
    let listing = generics.params.is_empty().then(|| listing(ident));
    quote! {
        const _: () = {
            use #krate::__derive::{self as __rk, LacksDefault as _};

            #[automatically_derived]
            unsafe impl #params __rk::Reflect for #ident #args #bounds {
                const REFLECT_CODE: &'static __rk::Code = { #code };
            }

            #[automatically_derived]
            impl #params __rk::Component for #ident #args #bounds {}

            #packing

            #listing
        };
    }
}

/// A constructor that enters the type in its library's catalogue.
fn listing(ident: &Ident) -> TokenStream {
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
                static __LISTED: __rk::Listed = __rk::Listed::new::<#ident>();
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

fn derived(ty: &Type) -> TokenStream {
    let ident = syn::ext::IdentExt::unraw(&ty.input.ident).to_string();
    let chosen = ty.options.name.as_deref().unwrap_or_default();
    let was = &ty.options.was;
    let arguments = match &arguments(ty)[..] {
        [] => quote!(__rk::no_arguments),
        all => quote!(|| ::std::vec![#(#all),*]),
    };
    let shape = shape(ty);
    let default = if ty.options.default {
        let (ident, args) = (&ty.input.ident, ty.input.generics.split_for_impl().1);
        quote!(__rk::Some(<#ident #args as __rk::Defaulted>::PACK))
    } else {
        quote!(__rk::Probe::<Self>::DEFAULT)
    };
    let hook = ty.options.migrate.as_ref().map_or(quote!(__rk::None), |hook| {
        let name = hook.segments.last().map(|last| last.ident.to_string());
        let run = quote_spanned!(hook.span()=> __rk::run_hook::<Self>(#hook, __old, __out));
        let (old, out) = (Ident::new("__old", hook.span()), Ident::new("__out", hook.span()));
        quote!(__rk::Some((#name, |#old, #out| #run)))
    });
    quote! {
        __rk::Derived {
            identity: __rk::Identity {
                module: ::core::module_path!(),
                ident: #ident,
                chosen: #chosen,
                was: &[#(#was),*],
            },
            arguments: #arguments,
            shape: #shape,
            default: #default,
            hook: #hook,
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

fn shape(ty: &Type) -> TokenStream {
    match &ty.shape {
        Shape::Struct(fields) => {
            let members = members(fields, |member| quote!(::core::mem::offset_of!(Self, #member)));
            quote!(__rk::Shape::Struct(#members))
        }
        Shape::Enum(variants) => {
            let cases = variants.iter().map(|Variant { name, was, fields, .. }| {
                let members = members(fields, |_| quote!(0));
                quote!(__rk::Case(#name, &[#(#was),*], #members))
            });
            let (repr, tags) = (&ty.repr, tags(&ty.repr, variants));
            quote!(__rk::Shape::Enum { cases: &[#(#cases),*], repr: #repr, tags: #tags })
        }
    }
}

/// The explicit discriminants. With the `repr`, they tell how an enum's tags are stored.
fn tags(repr: &str, variants: &[Variant]) -> TokenStream {
    let integer = repr
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| word.starts_with(['u', 'i']))
        .unwrap_or("isize");
    let integer = Ident::new(integer, Span::call_site());
    let tags = variants.iter().enumerate().filter_map(|(index, variant)| {
        let value = variant.discriminant.as_ref()?;
        Some(quote!((#index, const { let __tag: #integer = #value; __tag as i128 })))
    });
    quote!(&[#(#tags),*])
}

/// Like all that names a field's type, it says `<Type as Trait>`. The compiler then reports a type
/// without the trait once, at the field.
fn members(fields: &[Field], offset: fn(&syn::Member) -> TokenStream) -> TokenStream {
    let members = fields.iter().map(|Field { member, name, ty, was, carry }| {
        let code = match carry {
            Carry::Reflect => quote!(<#ty as __rk::Reflect>::REFLECT_CODE),
            Carry::Skip => quote!(<#ty as __rk::Skipped>::REFLECT_CODE),
            Carry::Serde => quote! {
                const { &<#ty as __rk::Serde>::REFLECT_CODE.defaulting(__rk::Probe::<#ty>::SERDE_DEFAULT) }
            },
        };
        let offset = offset(member);
        quote!(__rk::Member(#name, &[#(#was),*], #code, #offset))
    });
    quote!(&[#(#members),*])
}

/// A statement that compiles only if the struct has just these fields, of these types.
fn check_fields(fields: &[Field]) -> TokenStream {
    let values = fields.iter().map(|Field { member, ty, .. }| quote!(#member: __rk::any::<#ty>()));
    quote!(if false { __rk::ignore(Self { #(#values),* }) })
}

fn enum_methods(variants: &[Variant]) -> TokenStream {
    let write = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let (pattern, body) = encode_fields(fields);
        quote!(Self::#ident #pattern => { __out.number(#index); #body })
    });
    let read = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let values = decode_fields(fields);
        quote!(#index => ::core::result::Result::Ok(Self::#ident #values),)
    });
    let subject = if variants.is_empty() { quote!(*self) } else { quote!(self) };
    let dismantle = dismantle(variants);
    quote! {
        #[inline]
        fn write(&self, __out: &mut __rk::Writer) {
            match #subject { #(#write)* }
        }

        #[inline]
        fn read(__input: &mut __rk::Reader<'_>) -> ::core::result::Result<Self, __rk::Error> {
            match __input.number()? {
                #(#read)*
                __tag => ::core::result::Result::Err(__rk::no_variant(__tag)),
            }
        }

        #dismantle
    }
}

/// A pattern that binds the carried fields, and the statements that pack them.
fn encode_fields(fields: &[Field]) -> (TokenStream, TokenStream) {
    let (mut pattern, mut body) = (TokenStream::new(), TokenStream::new());
    let carried = fields.iter().filter(|field| field.carry != Carry::Skip);
    for (index, Field { member, ty, carry, .. }) in carried.enumerate() {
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

/// An enum with skipped fields keeps the method's default, which drops it: its `Drop` may be what
/// releases them.
fn dismantle(variants: &[Variant]) -> TokenStream {
    if variants.iter().flat_map(|it| &it.fields).any(|field| field.carry == Carry::Skip) {
        return TokenStream::new();
    }
    let arms = variants.iter().map(|Variant { ident, fields, .. }| {
        let (mut pattern, mut body) = (TokenStream::new(), TokenStream::new());
        for (index, Field { member, ty, carry, .. }) in fields.iter().enumerate() {
            let binding = format_ident!("__field{index}");
            pattern.extend(quote!(#member: ref mut #binding,));
            body.extend(if *carry == Carry::Serde {
                quote!(::core::ptr::drop_in_place(#binding);)
            } else {
                quote!(<#ty as __rk::Reflect>::REFLECT_CODE.dismantle::<#ty>(#binding);)
            });
        }
        quote!(Self::#ident { #pattern } => { #body })
    });
    quote! {
        #[inline]
        unsafe fn dismantle(__value: *mut Self) {
            // SAFETY: each field is dismantled once, and the value is not used again.
            unsafe { match *__value { #(#arms)* } }
        }
    }
}
