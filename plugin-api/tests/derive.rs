//! What `#[derive(Reflect)]` says about a type.

// The derive must suit the strictest of crates.
#![forbid(unsafe_code)]
#![deny(warnings)]

use std::collections::HashMap;
use std::mem::offset_of;

use rekindle_api::prelude::*;
use rekindle_api::schema::{Kind, Schema};

fn field_names(schema: &Schema) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name.as_str()).collect()
}

#[derive(Reflect, Default)]
struct Player {
    alive: bool,
    score: u64,
    name: String,
    r#type: u64,
}

#[derive(Reflect, Default)]
struct Slots<T, const N: usize> {
    items: Vec<T>,
}

#[test]
fn a_struct_has_its_fields_in_order_at_their_true_offsets() {
    let schema = Schema::of::<Player>();
    let fields: Vec<_> = (schema.fields().iter())
        .map(|field| (&*field.name, &schema.node(field.node).kind, field.offset as usize))
        .collect();
    assert_eq!(
        fields,
        [
            ("alive", &Kind::Bool, offset_of!(Player, alive)),
            ("score", &Kind::Uint(8), offset_of!(Player, score)),
            ("name", &Kind::String, offset_of!(Player, name)),
            ("type", &Kind::Uint(8), offset_of!(Player, r#type)),
        ]
    );
    assert_eq!(schema.root().size as usize, size_of::<Player>());
    assert_eq!(schema.root().align as usize, align_of::<Player>());
    assert_eq!(schema.nodes.len(), 4, "each type is described once");
}

#[test]
fn tuple_fields_are_named_by_position_with_skipped_ones_counted() {
    #[derive(Reflect)]
    struct Triple(u8, #[reflect(skip)] u8, u8);

    assert_eq!(field_names(&Schema::of::<Triple>()), ["0", "2"]);
}

#[test]
fn an_enum_has_its_variants_and_their_payloads() {
    #[derive(Reflect)]
    enum State {
        Idle,
        Run(f32),
        Chase { target: Entity },
    }

    let schema = Schema::of::<State>();
    let Kind::Enum(variants) = &schema.root().kind else { panic!("{schema:?}") };
    let shapes: Vec<(&str, Vec<&str>)> = (variants.iter())
        .map(|variant| (&*variant.name, variant.fields.iter().map(|f| &*f.name).collect()))
        .collect();
    assert_eq!(shapes, [("Idle", vec![]), ("Run", vec!["0"]), ("Chase", vec!["target"])]);
}

#[test]
fn enums_whose_tags_are_stored_differently_have_different_schemas() {
    macro_rules! repr {
        ($(#[$repr:meta])? { $($variants:tt)* }) => {{
            #[derive(Reflect)]
            $(#[$repr])?
            enum Side { $($variants)* }
            Schema::of::<Side>().root().repr.clone()
        }};
    }
    const TWO: isize = 2;

    assert_eq!(repr!({ Left = 2, Right }), repr!({ Left = TWO, Right }));
    assert_ne!(repr!({ Left, Right }), repr!({ Left = 1, Right = 0 }));
    assert_ne!(repr!({ Left = -1, Right }), repr!({ Left = 1, Right }));
    assert_ne!(repr!({ Left(u8), Right }), repr!(#[repr(u8)] { Left(u8), Right }));
}

#[test]
fn a_recursive_type_refers_to_itself() {
    #[derive(Reflect)]
    struct Tree {
        children: Vec<Self>,
    }

    let schema = Schema::of::<Tree>();
    assert_eq!(schema.node(schema.fields()[0].node).kind, Kind::List(0));
    assert_eq!(schema.validate(), Ok(()));
}

#[test]
fn identity_is_the_crate_the_name_and_the_arguments() {
    mod deep {
        #[derive(rekindle_api::Reflect)]
        pub struct Moved;
    }

    assert_eq!(deep::Moved::type_name(), "derive::Moved");
    assert_eq!(
        Slots::<HashMap<u8, Player>, 3>::type_name(),
        "derive::Slots<HashMap<u8, derive::Player>, 3>"
    );
    assert_eq!(Schema::of::<Slots<Player, 3>>().root().short_name(), "Slots<Player, 3>");
}

#[test]
fn name_sets_another_identity() {
    #[derive(Reflect)]
    #[reflect(name = "shared::Bag")]
    struct Sack<T>(T);

    assert_eq!(Sack::<u8>::type_name(), "shared::Bag<u8>");
}

#[test]
fn former_names_are_kept_on_types_fields_and_variants() {
    #[derive(Reflect)]
    #[reflect(was = "old_crate::Paddle", was = "Racket")]
    enum Bat {
        #[reflect(was = "Broad")]
        Wide {
            #[reflect(was = "w")]
            #[reflect(was = "size")]
            width: f32,
        },
    }

    let schema = Schema::of::<Bat>();
    assert_eq!(schema.root().was, ["derive::Racket", "old_crate::Paddle", "Racket"]);
    let Kind::Enum(variants) = &schema.root().kind else { panic!("{schema:?}") };
    assert_eq!(variants[0].was, ["Broad"]);
    assert_eq!(variants[0].fields[0].was, ["w", "size"]);
}

#[test]
fn a_default_is_found_unless_the_type_is_generic_and_does_not_say() {
    #[derive(Reflect)]
    struct Without;

    #[derive(Reflect, Default)]
    struct Silent<T>(T);

    #[derive(Reflect, Default)]
    #[reflect(default)]
    struct Saying<T>(T);

    assert!(Schema::of::<Player>().root().has_default);
    assert!(!Schema::of::<Without>().root().has_default);
    assert!(!Schema::of::<Silent<u8>>().root().has_default);
    assert!(Schema::of::<Saying<u8>>().root().has_default);
}

#[test]
fn a_hook_is_named_bare_or_in_quotes() {
    #[derive(Reflect)]
    #[reflect(migrate = Self::upgrade)]
    struct Bare;

    impl Bare {
        fn upgrade(_: &Value) -> Option<Self> {
            None
        }
    }

    #[derive(Reflect)]
    #[reflect(migrate = "decline")]
    struct Quoted<T>(T);

    fn decline<T>(_: &Value) -> Option<T> {
        None
    }

    assert!(Schema::of::<Bare>().root().has_hook);
    assert!(Schema::of::<Quoted<u8>>().root().has_hook);
    assert!(!Schema::of::<Player>().root().has_hook);
}

#[test]
fn a_skipped_field_is_hidden_and_comes_back_as_its_default() {
    #[derive(Reflect)]
    struct Button {
        presses: u32,
        #[reflect(skip)]
        on_press: Option<fn()>,
    }

    let schema = Schema::of::<Button>();
    assert_eq!((field_names(&schema), schema.root().hides_fields), (vec!["presses"], true));
    let back: Button = Value::of(&Button { presses: 2, on_press: Some(|| ()) }).to().unwrap();
    assert_eq!((back.presses, back.on_press.is_none()), (2, true));
}

#[test]
fn a_serde_field_is_opaque_and_carried() {
    #[derive(Reflect, Debug, PartialEq)]
    struct Peer {
        #[reflect(serde)]
        home: std::path::PathBuf,
    }

    let schema = Schema::of::<Peer>();
    assert_eq!(schema.node(schema.fields()[0].node).kind, Kind::Serde);
    let peer = Peer { home: "saves/ü".into() };
    assert_eq!(Value::of(&peer).to(), Ok(peer));
}

#[test]
fn a_marker_parameter_is_part_of_the_identity() {
    #[derive(Reflect)]
    struct Tagged<T> {
        id: u32,
        #[reflect(skip)]
        tag: std::marker::PhantomData<T>,
    }

    assert_eq!(Tagged::<Player>::type_name(), "derive::Tagged<derive::Player>");
}

#[test]
fn it_works_inside_a_macro_that_is_given_its_types_and_hook() {
    macro_rules! newtype {
        ($name:ident, $inner:ident, $hook:ident) => {
            #[derive(Reflect)]
            #[reflect(migrate = $hook)]
            struct $name($inner, #[reflect(serde)] $inner, #[reflect(skip)] $inner);
        };
    }
    newtype!(Metres, f32, decline);
    fn decline(_: &Value) -> Option<Metres> {
        None
    }

    assert_eq!(Value::of(&Metres(2.0, 3.0, 4.0)).to::<Metres>().map(|m| m.0 + m.1), Ok(5.0));
}

#[test]
#[allow(dead_code, unused_macros)]
fn it_needs_no_name_of_the_prelude_and_can_be_told_where_the_api_is() {
    use ::rekindle_api as engine;
    mod rekindle_api {}
    struct Option;
    struct Result;
    struct String;
    struct Ok;
    struct Default;
    struct Error;
    macro_rules! vec {
        () => {};
    }

    #[derive(engine::Reflect)]
    #[reflect(crate = engine)]
    enum Odd {
        Error,
        Some { self_: u8 },
    }

    assert_eq!(Value::of(&Odd::Some { self_: 1 }).to_string(), "Some{ self_: 1 }");
}

#[test]
fn types_without_fields_or_variants_are_described() {
    #[derive(Reflect, Debug, PartialEq)]
    struct Marker;

    #[derive(Reflect, Debug, PartialEq)]
    enum Never {}

    assert_eq!(Schema::of::<Never>().root().kind, Kind::Enum(Vec::new()));
    let values = (vec![Marker, Marker], None::<Never>);
    assert_eq!(Value::of(&values).to(), Ok(values));
}

struct Strict;

impl Module for Strict {
    fn name(&self) -> &'static str {
        "strict"
    }

    fn build(&self, _: &mut App) {}
}

export_module!(Strict);

#[test]
fn a_struct_that_fails_to_unpack_drops_the_fields_that_it_had() {
    use std::cell::Cell;

    thread_local!(static DROPS: Cell<u32> = const { Cell::new(0) });

    #[derive(Reflect)]
    struct Counted(u8);

    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.set(DROPS.get() + 1);
        }
    }

    #[derive(Reflect)]
    struct Three(Counted, bool, Counted);

    assert!(rekindle_api::__host::unpack::<Three>(&[1, 7, 2]).is_err());
    assert_eq!(DROPS.get(), 1);
}
