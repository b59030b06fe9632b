//! Phases and systems.

mod functions;
mod group;
mod output;

use std::panic::Location;
use std::time::Duration;

use rekindle_abi::{Constraint, NO_PHASE, Slice, Str, SystemDesc};

pub use functions::{SystemList, SystemRef};
pub use group::{PREVIOUS_SYSTEM, SystemGroup};
pub use output::{Result, SystemOutput};

use crate::error::OrPanic;
use crate::link::callback::{Closure, Condition};
use crate::link::{answer, call, fetch_list, library, raw_call};
use crate::reflect::packed::Reader;
use crate::{App, Error, Reflect};

/// The phases of a frame, in order. The three fixed ones run once for each fixed step, which may be
/// several times in a frame or not at all.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Schedule {
    /// Bookkeeping at the start of the frame.
    First,
    /// Gathering input.
    Input,
    /// Work that the game's logic builds on.
    PreUpdate,
    /// Before each fixed step.
    PreFixed,
    /// Simulation at a fixed rate.
    FixedUpdate,
    /// After each fixed step.
    PostFixed,
    /// The game's logic.
    Update,
    /// Work that follows from the game's logic.
    PostUpdate,
    /// Drawing.
    Render,
    /// Cleaning up.
    Last,
}

impl Schedule {
    /// Every phase, in order.
    pub const ALL: [Self; 10] = [
        Self::First,
        Self::Input,
        Self::PreUpdate,
        Self::PreFixed,
        Self::FixedUpdate,
        Self::PostFixed,
        Self::Update,
        Self::PostUpdate,
        Self::Render,
        Self::Last,
    ];

    /// Whether it runs once for each fixed step.
    pub const fn is_fixed(self) -> bool {
        matches!(self, Self::PreFixed | Self::FixedUpdate | Self::PostFixed)
    }
}

/// A system in the schedule.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SystemInfo {
    /// Its unique name.
    pub name: String,
    /// The module that added it.
    pub module: String,
    /// Its phase.
    pub phase: Schedule,
    /// Whether it is switched on, whatever its module's state.
    pub enabled: bool,
    /// How long it has run since times were last reset.
    pub time: Duration,
}

impl SystemInfo {
    #[doc(hidden)]
    pub fn new(
        name: String,
        module: String,
        phase: Schedule,
        enabled: bool,
        time: Duration,
    ) -> Self {
        Self { name, module, phase, enabled, time }
    }
}

/// The schedule.
impl App {
    /// Adds a system to a phase. It is added when the returned builder is dropped.
    ///
    /// Within a phase, constraints decide the order first, then priority, module order and the
    /// order of adding. A system that is added during its own phase first runs at that phase's
    /// next run.
    ///
    /// A system may return a [`Result`], and an error has the effect of a panic. For a tuple of
    /// systems, use [`add_systems`](Self::add_systems).
    #[track_caller]
    pub fn add_system<R: SystemOutput>(
        &mut self,
        phase: Schedule,
        system: impl FnMut(&mut App) -> R + 'static,
    ) -> SystemBuilder<'_> {
        let run = Closure::system(self.access.shared(), system);
        SystemBuilder::new(self, phase, run, Location::caller())
    }

    /// Looks into the schedule, and changes it.
    pub fn systems(&mut self) -> Systems<'_> {
        Systems(self)
    }
}

/// Where a system goes within its phase.
#[derive(Clone, Default)]
struct Order {
    priority: i32,
    constraints: Vec<(Side, String, Need)>,
}

/// On which side of another system one runs.
#[derive(Clone, Copy)]
enum Side {
    Before,
    After,
}

/// Whether the other system of a constraint must exist.
#[derive(Clone, Copy)]
enum Need {
    Required,
    Optional,
}

impl Order {
    fn constrain(&mut self, side: Side, others: Vec<String>, need: Need) {
        self.constraints.extend(others.into_iter().map(|other| (side, other, need)));
    }
}

/// Describes a system, and adds it when dropped. That panics where [`try_add`](Self::try_add)
/// fails.
pub struct SystemBuilder<'a> {
    /// Taken when the system is added.
    app: Option<&'a mut App>,
    caller: &'static Location<'static>,
    phase: Schedule,
    name: Option<String>,
    order: Order,
    run: Closure,
    pub(crate) conditions: Vec<Condition>,
    on_register: Closure,
    on_unregister: Closure,
}

impl<'a> SystemBuilder<'a> {
    pub(crate) fn new(
        app: &'a mut App,
        phase: Schedule,
        run: Closure,
        caller: &'static Location<'static>,
    ) -> Self {
        Self {
            app: Some(app),
            caller,
            phase,
            name: None,
            order: Order::default(),
            run,
            conditions: Vec::new(),
            on_register: Closure::NONE,
            on_unregister: Closure::NONE,
        }
    }

    /// Gives it a name that no other system has. Without one, a function's system is called after
    /// that function, and a closure's `module#1`, `module#2` and so on.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Runs it after systems of the same phase, which must exist. Give a name, a function, or a tuple
    /// of functions.
    pub fn after<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::After, others.names(), Need::Required);
        self
    }

    /// Runs it before systems of the same phase, which must exist.
    pub fn before<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::Before, others.names(), Need::Required);
        self
    }

    /// Runs it after systems of the same phase, whenever those exist.
    pub fn after_if_present<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::After, others.names(), Need::Optional);
        self
    }

    /// Runs it before systems of the same phase, whenever those exist.
    pub fn before_if_present<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::Before, others.names(), Need::Optional);
        self
    }

    /// Lower runs first, where no constraint decides. The default is 0.
    pub fn priority(mut self, priority: i32) -> Self {
        self.order.priority = priority;
        self
    }

    /// Runs it only when `condition` holds. With several, all must.
    pub fn run_if(mut self, condition: impl FnMut(&App) -> bool + 'static) -> Self {
        self.conditions.push(Condition::new(self.link(), condition));
        self
    }

    /// Runs `hook` before the system joins the schedule of a started game: at once, or when the
    /// game starts, or for a system of `build` once that build is in. If the hook fails or panics,
    /// the system is not scheduled.
    pub fn on_register(
        mut self,
        mut hook: impl FnMut(&mut App) -> Result<(), Box<dyn std::error::Error>> + 'static,
    ) -> Self {
        self.on_register =
            Closure::new(self.link_for_hook(), move |app| library::outcome(hook(app)));
        self
    }

    /// Runs `hook` when the system goes, if it was registered. Systems that go together are
    /// unregistered in reverse.
    pub fn on_unregister(mut self, hook: impl FnMut(&mut App) + 'static) -> Self {
        self.on_unregister = Closure::system(self.link_for_hook(), hook);
        self
    }

    fn link(&self) -> std::rc::Rc<crate::link::Link> {
        self.app.as_ref().expect("it has not been added").access.shared()
    }

    fn link_for_hook(&self) -> std::rc::Rc<crate::link::Link> {
        let link = self.link();
        link.holdings.note(format!("the system `{}` has a hook", self.run.made_from.0));
        link
    }

    /// Adds the system now. It fails if its name is empty or taken, if the schedule is frozen, or
    /// if its register hook fails. Constraints are checked when the order is next needed.
    pub fn try_add(mut self) -> Result<(), Error> {
        self.add()
    }

    fn add(&mut self) -> Result<(), Error> {
        let Some(app) = self.app.take() else { return Ok(()) };
        let conditions = std::mem::take(&mut self.conditions);
        let mut condition = Closure::NONE;
        if !conditions.is_empty() {
            condition = Closure::all(app.access.shared(), conditions);
        }
        let constraints: Vec<_> = (self.order.constraints.iter())
            .map(|(side, other, need)| Constraint {
                other: Str::of(other),
                before: matches!(side, Side::Before),
                optional: matches!(need, Need::Optional),
            })
            .collect();
        app.exclusive(|link| {
            let system = SystemDesc {
                name: self.name.as_deref().map_or(Str::EMPTY, Str::of),
                phase: self.phase as u32,
                priority: self.order.priority,
                constraints: Slice::new(&constraints),
                run: self.run.hand_over(),
                condition: condition.hand_over(),
                on_register: self.on_register.hand_over(),
                on_unregister: self.on_unregister.hand_over(),
            };
            let ((path, captured), line) = (self.run.made_from, self.caller.line());
            // SAFETY: the description borrows from this builder, and hands over fresh callbacks.
            #[allow(unsafe_code)]
            let status = unsafe {
                match link.host.continuity {
                    Some(table) => {
                        raw_call!(link, table.add_system(&system, Str::of(path), captured, line))
                    }
                    None => raw_call!(link.schedule.add(&system)),
                }
            };
            answer(status).map(drop)
        })
    }
}

impl Drop for SystemBuilder<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking()
            && let Err(error) = self.add()
        {
            panic!("{error} (the system added at {})", self.caller);
        }
    }
}

/// The schedule, from [`App::systems`].
///
/// Changes fail while it is frozen. A module's removal or replacement of another's system lasts
/// as long as that module's build, and then the original is back.
pub struct Systems<'a>(&'a mut App);

impl Systems<'_> {
    fn list(&self, phase: u32) -> Result<Vec<SystemInfo>, Error> {
        let link = self.0.link();
        fetch_list(|sink| call!(link.schedule.list(phase, false, sink)))
    }

    /// One part of each of a phase's systems, in an order that has been resolved.
    fn parts<T>(&self, phase: Schedule, part: fn(SystemInfo) -> T) -> Result<Vec<T>, Error> {
        let (link, mut bytes) = (self.0.link(), Vec::new());
        answer(call!(link.schedule.list(phase as u32, true, &mut bytes)))?;
        let mut input = Reader::new(&bytes);
        (0..input.count()?).map(|_| SystemInfo::decode(&mut input).map(part)).collect()
    }

    /// Every system, phase by phase, in running order as far as that can be resolved.
    pub fn all(&self) -> Vec<SystemInfo> {
        self.list(NO_PHASE).or_panic()
    }

    /// The systems of one phase, as in [`all`](Self::all).
    pub fn in_phase(&self, phase: Schedule) -> Vec<SystemInfo> {
        self.list(phase as u32).or_panic()
    }

    /// The number of systems.
    pub fn count(&self) -> usize {
        self.all().len()
    }

    /// Whether there is a system of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.phase_of(name).is_some()
    }

    /// A system's phase.
    pub fn phase_of(&self, name: &str) -> Option<Schedule> {
        let (link, mut phase) = (self.0.link(), 0);
        let found = answer(call!(link.schedule.phase_of(name, &mut phase))).or_panic();
        Schedule::ALL.get(phase as usize).copied().filter(|_| found)
    }

    /// The names of a phase's systems, in running order. It fails if a constraint names a missing
    /// system or one in another phase, or if constraints form a cycle.
    pub fn order(&self, phase: Schedule) -> Result<Vec<String>, Error> {
        self.parts(phase, |system| system.name)
    }

    /// How long each of a phase's systems has run in this frame, aligned with
    /// [`order`](Self::order) and failing as it does. Fixed steps add up. All are zero unless
    /// [timing](Self::set_timing) is on.
    pub fn times(&self, phase: Schedule) -> Result<Vec<Duration>, Error> {
        self.parts(phase, |system| system.time)
    }

    /// Switches the measuring of systems, even while frozen. While it is off, as it is at first,
    /// no clock is read. Switching it on fails as [`order`](Self::order) does.
    pub fn set_timing(&mut self, on: bool) -> Result<(), Error> {
        let link = self.0.link();
        answer(call!(link.schedule.set_timing(on))).map(drop)
    }

    /// Whether systems are measured.
    pub fn is_timing(&self) -> bool {
        let link = self.0.link();
        answer(call!(link.schedule.is_timing())).or_panic()
    }

    /// Sets all times to zero, as the start of each frame does.
    pub fn reset_times(&mut self) {
        let link = self.0.link();
        answer(call!(link.schedule.reset_times())).or_panic();
    }

    /// Removes a system, and says whether there was one. It does not run again, even in this phase.
    pub fn remove(&mut self, name: &str) -> Result<bool, Error> {
        self.0.exclusive(|link| answer(call!(link.schedule.remove(name))))
    }

    /// Replaces what a system runs. It keeps its name, phase, place and conditions.
    pub fn replace<R: SystemOutput>(
        &mut self,
        name: &str,
        system: impl FnMut(&mut App) -> R + 'static,
    ) -> Result<(), Error> {
        let mut run = Closure::system(self.0.access.shared(), system);
        self.0.exclusive(|link| {
            // SAFETY: the callback is fresh.
            #[allow(unsafe_code)]
            let status =
                unsafe { raw_call!(link.schedule.replace(Str::of(name), run.hand_over())) };
            answer(status).map(drop)
        })
    }

    /// Lets one system run, or skips it. The setting holds across reloads.
    pub fn set_enabled(&mut self, name: &str, enabled: bool) -> Result<(), Error> {
        let link = self.0.link();
        answer(call!(link.schedule.set_enabled(name, enabled))).map(drop)
    }

    /// Runs one phase once, without advancing the clock. It fails as [`App::try_update`] does, and
    /// if that phase is already running.
    pub fn run(&mut self, phase: Schedule) -> Result<(), Error> {
        self.0.exclusive(|link| answer(call!(link.schedule.run_phase(phase as u32)))).map(drop)
    }

    /// Resolves the order, and refuses every change for as long as the caller's build lasts.
    pub fn freeze(&mut self) -> Result<(), Error> {
        let link = self.0.link();
        answer(call!(link.schedule.freeze())).map(drop)
    }

    /// Whether changes are refused.
    pub fn is_frozen(&self) -> bool {
        let link = self.0.link();
        answer(call!(link.schedule.is_frozen())).or_panic()
    }
}
