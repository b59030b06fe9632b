//! Systems that are given by their functions: to add several at once, and to order others by them.

use std::any::type_name;

use super::SystemOutput;
use crate::App;
use crate::link::callback::Closure;

/// A system's function, or a tuple of up to twelve.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, nor a tuple of systems",
    note = "a system is a `fn(&mut App)`, which may return `Result`; in a tuple, a closure must say `|app: &mut App|`"
)]
pub trait SystemList {
    /// Lists the paths of the functions.
    #[doc(hidden)]
    fn paths(all: &mut Vec<String>);

    #[doc(hidden)]
    fn collect(self, app: &App, all: &mut Vec<Closure>);
}

impl<F: FnMut(&mut App) -> R + 'static, R: SystemOutput> SystemList for F {
    fn paths(all: &mut Vec<String>) {
        all.push(type_name::<F>().to_owned());
    }

    fn collect(self, app: &App, all: &mut Vec<Closure>) {
        all.push(Closure::system(app.access.shared(), self));
    }
}

macro_rules! list {
    ($($part:ident $index:tt),+) => {
        impl<$($part: SystemList),+> SystemList for ($($part,)+) {
            fn paths(all: &mut Vec<String>) {
                $($part::paths(all);)+
            }

            fn collect(self, app: &App, all: &mut Vec<Closure>) {
                $(self.$index.collect(app, all);)+
            }
        }
    };
}

for_tuples!(list);

/// What `after` and `before` take: a system's name, a function, or a tuple of functions. A function
/// stands for each system of the phase that is made from it, whatever that is named.
///
/// The compiler works out the `Marker`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a system",
    note = "give its name, its function, or a tuple of functions"
)]
pub trait SystemRef<Marker> {
    /// What the host knows the systems by.
    #[doc(hidden)]
    fn names(self) -> Vec<String>;
}

pub struct ByName;
pub struct ByFunction;

impl<T: Into<String>> SystemRef<ByName> for T {
    fn names(self) -> Vec<String> {
        vec![self.into()]
    }
}

impl<T: SystemList> SystemRef<ByFunction> for T {
    fn names(self) -> Vec<String> {
        let mut all = Vec::new();
        T::paths(&mut all);
        all
    }
}
