//! Takes turns between contenders, and prints how they compare.

const ROUNDS: usize = 31;

/// A name, and what runs the work once and gives its time in nanoseconds.
pub type Contender<'a> = (&'static str, Box<dyn FnMut() -> f64 + 'a>);

pub fn contender<'a>(name: &'static str, run: impl FnMut() -> f64 + 'a) -> Contender<'a> {
    (name, Box::new(run))
}

/// The median of each, from rounds in which each runs once.
pub fn medians(contenders: &mut [Contender]) -> Vec<f64> {
    let mut times = vec![Vec::new(); contenders.len()];
    for round in 0..=ROUNDS {
        for turn in 0..contenders.len() {
            let at = (turn + round) % contenders.len();
            let time = contenders[at].1();
            if round > 0 {
                times[at].push(time);
            }
        }
    }
    times.into_iter().map(median).collect()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints a row. The ratio is of ours to the fastest of the others, and is to be at most `limit`.
pub fn compare<'a>(
    work: &str,
    limit: f64,
    ours: impl FnMut() -> f64 + 'a,
    others: Vec<Contender<'a>>,
) {
    let mut all = vec![contender("", ours)];
    all.extend(others);
    let times = medians(&mut all);
    let beside: Vec<_> =
        (1..all.len()).map(|at| format!("{} {}", all[at].0, show(times[at]))).collect();
    match times[1..].iter().copied().reduce(f64::min) {
        Some(best) => {
            let ratio = times[0] / best;
            let target = format!("at most {limit:.2}");
            row(
                work,
                &show(times[0]),
                &beside.join(", "),
                &format!("{ratio:.2}"),
                &target,
                ratio <= limit,
            );
        }
        None => row(work, &show(times[0]), "", "", "", true),
    }
}

pub fn row(work: &str, ours: &str, beside: &str, ratio: &str, target: &str, met: bool) {
    let missed = if met { "" } else { ", **missed**" };
    println!("| {work} | {ours} | {beside} | {ratio} | {target}{missed} |");
}

/// Three digits and a unit.
pub fn show(nanoseconds: f64) -> String {
    let (value, unit) = match nanoseconds {
        ..1e3 => (nanoseconds, "ns"),
        ..1e6 => (nanoseconds / 1e3, "µs"),
        _ => (nanoseconds / 1e6, "ms"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
