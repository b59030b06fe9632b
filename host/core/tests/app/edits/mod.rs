//! Random types, values and edits, against a simple model of migration.

pub mod model;
pub mod subject;

use crate::support::*;
use model::{Ty, edit_fields, random_fields};
use subject::{Subject, set_types};

fn set_type(ty: &Ty) -> bool {
    set_types(std::slice::from_ref(ty))
}

#[test]
fn any_edit_to_any_type_matches_a_simple_model_and_drops_each_value_once() {
    let (mut carried, mut refusals) = (0, 0);
    for_seeds(150, |rng| {
        let subject = |fields| Ty::Struct("t::Subject".into(), None, fields);
        let mut fields = random_fields(rng, 3);
        while !set_type(&subject(fields.clone())) {
            fields = random_fields(rng, 2);
        }
        let (ty, mut dice) = (subject(fields.clone()), Some(rng.fork()));
        let mut values = [(); 3].map(|()| ty.value(&mut dice).unwrap()).to_vec();
        let mut app = game_with(values.iter().map(Subject::new));

        for _ in 0..8 {
            let mut edited = fields.clone();
            edit_fields(rng, &mut edited);
            let (old, new) = (subject(fields.clone()), subject(edited.clone()));
            let saved = app.snapshot().unwrap();
            if !set_type(&new) {
                continue;
            }
            match values.iter().map(|value| new.convert(&old, value)).collect() {
                Some(converted) => {
                    reload(&mut app, with_type::<Subject>());
                    if rng.bool() {
                        app.restore(&saved).unwrap();
                    }
                    carried += u32::from(converted != values);
                    (values, fields) = (converted, edited);
                }
                None => {
                    assert_mentions(refused(&mut app, with_type::<Subject>()), &["--force"]);
                    refusals += 1;
                    set_type(&old);
                }
            }
            for (at, value) in values.iter().enumerate() {
                assert_eq!(app.get_value(&format!("e{at}/Subject")).as_ref(), Ok(value));
            }
            assert_eq!(Token::alive(), values.len());
        }
        drop(app);
        assert_eq!(Token::alive(), 0);
    });
    assert!(carried > 200 && refusals > 50, "only {carried} edits and {refusals} refusals");
}
