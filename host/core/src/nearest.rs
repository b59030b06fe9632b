//! Suggestions for wrong names.

/// The end of a message about a wrong name: `; did you mean …?` if some of `names` are close to
/// it, else `; there are …`, or nothing if there are none or thousands.
///
/// ```
/// assert_eq!(rekindle::nearest("spiner", ["core", "spinner"]), "; did you mean `spinner`?");
/// ```
pub fn nearest(wrong: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    /// Longer names are compared by their beginnings.
    const LONGEST: usize = 128;
    const LISTED: usize = 8;

    /// Among more, looking would take longer than all else that went wrong.
    const MOST: usize = 2000;

    let names: Vec<_> = names.into_iter().take(MOST + 1).collect();
    if names.len() > MOST {
        return String::new();
    }
    let folded = |name: &str| name.chars().take(LONGEST).collect::<String>().to_lowercase();
    let wrong = folded(wrong);
    let mut names: Vec<_> = (names.into_iter())
        .map(|name| {
            let other = folded(name.as_ref());
            let part = if wrong.len() > 2 && other.contains(&wrong) { 0.6 } else { 0.0 };
            let likeness = strsim::normalized_damerau_levenshtein(&wrong, &other).max(part);
            (likeness, format!("`{}`", name.as_ref()))
        })
        .collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    names.dedup();
    let close: Vec<_> = names.iter().take(3).filter(|name| name.0 >= 0.5).map(|n| &*n.1).collect();
    let mut listed: Vec<_> = names.iter().take(LISTED).map(|name| &*name.1).collect();
    listed.sort_unstable();
    match (close.len(), names.len()) {
        (_, 0) => String::new(),
        (0, 1) => format!("; there is only {}", listed[0]),
        (0, ..=LISTED) => format!("; there are {}", listed.join(", ")),
        (0, all) => format!("; there are {} and {} more", listed.join(", "), all - LISTED),
        _ => format!("; did you mean {}?", close.join(" or ")),
    }
}
