//! Results of `ctl`, for people.

use rekindle_process::output::{kept, printable};
use rekindle_tools::Command;
use rekindle_tools::units::size;
use serde_json::Value as Json;

pub fn describe(command: &Command, result: &Json) -> String {
    printable(&match command {
        Command::Status => status(result),
        Command::Systems => table(["PHASE", "SYSTEM", "MODULE", "TIME"], result, system),
        Command::Entities { .. } => entities(result),
        Command::Types => table(["TYPE", "VALUES", "FIELDS"], result, kind),
        Command::Services => table(["SERVICE", "MODULE", "REQUEST", "REPLY"], result, service),
        Command::Get { .. } | Command::Call { .. } => format!("{result:#}\n"),
        Command::Spawn { .. } => format!("{}\n", plain(result)),
        Command::Reload { .. } => items(result).iter().map(reload).collect(),
        Command::Keep => kept(result),
        Command::Revert if items(result).is_empty() => "nothing has been changed\n".into(),
        Command::Undo | Command::Redo | Command::Revert => {
            items(result).iter().map(|it| change(it) + "\n").collect()
        }
        Command::Unpark { .. } => format!("unparked {}\n", result["unparked"]),
        Command::Discard { .. } => format!("discarded {}\n", result["discarded"]),
        Command::Pause | Command::Step { .. } => format!("paused at frame {}\n", result["frame"]),
        Command::History | Command::Seek { .. } | Command::Rewind { .. } | Command::Loop { .. } => {
            history(result)
        }
        _ => String::new(),
    })
}

fn change(change: &Json) -> String {
    let [kind, subject] = ["kind", "subject"].map(|key| plain(&change[key]));
    match &*kind {
        "added" | "removed" => format!("{kind} {subject}"),
        _ => format!("{kind} {subject} from {} to {}", change["from"], change["to"]),
    }
}

fn history(history: &Json) -> String {
    let [position, frame, first, last, exact, seconds, behind] =
        ["position", "frame", "first", "last", "exact_from", "seconds", "behind"]
            .map(|key| &history[key]);
    let [bytes, budget] = ["bytes", "budget"].map(|key| size(history[key].as_u64().unwrap_or(0)));
    let mut text = format!(
        "at position {position} (frame {frame}), {behind} s before the latest\n\
         history: {first} to {last}, exact from {exact}; {seconds} s in {bytes} of {budget}\n"
    );
    if let Json::Object(stretch) = &history["loop"] {
        text += &format!("loop: {} to {}\n", stretch["from"], stretch["to"]);
    }
    if let Json::Object(fault) = &history["fault"] {
        text += &format!("fault: of {}, after {}\n", plain(&fault["module"]), fault["position"]);
    }
    text
}

fn status(status: &Json) -> String {
    let state = if status["paused"] == true { "paused" } else { "running" };
    let summary = format!(
        "process {}, {state} at frame {}; entities: {}\n",
        status["pid"], status["frame"], status["entities"]
    );
    let sections = [
        summary,
        table(["MODULE", "RELOADS", "FILE", "STATE"], &status["modules"], |module| {
            let fault = module["fault"].as_str().map(|text| format!(": {text}"));
            let build = if module["optimised"] == true { ", optimised" } else { "" };
            let state = plain(&module["state"]) + build + &fault.unwrap_or_default();
            [plain(&module["name"]), plain(&module["reloads"]), plain(&module["path"]), state]
        }),
        table(["FILE", "STATE", "REASON"], &status["problems"], |problem| {
            ["path", "state", "reason"].map(|key| plain(&problem[key]))
        }),
        table(["CHANGED AND NOT KEPT"], &status["changed"], |it| [change(it)]),
        table(["PARKED", "KIND", "VALUES", "SIZE"], &status["parked"], |parked| {
            let bytes = size(parked["bytes"].as_u64().unwrap_or_default());
            [plain(&parked["name"]), plain(&parked["kind"]), plain(&parked["values"]), bytes]
        }),
        table(["STILL IN MEMORY", "BUILDS", "CAUSE"], &status["lingering"], |old| {
            ["module", "builds", "cause"].map(|key| plain(&old[key]))
        }),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

fn system(system: &Json) -> [String; 4] {
    let time = match system["time_us"].as_f64() {
        _ if system["enabled"] == false => "off".to_owned(),
        Some(time) => format!("{time:.1} µs"),
        None => "-".to_owned(),
    };
    [plain(&system["phase"]), plain(&system["name"]), plain(&system["module"]), time]
}

fn entities(result: &Json) -> String {
    let mut text = table(["ID", "NAME", "PARENT", "COMPONENTS"], &result["entities"], |entity| {
        let components = joined(&entity["components"], plain);
        [plain(&entity["id"]), plain(&entity["name"]), plain(&entity["parent"]), components]
    });
    let (count, listed) = (&result["count"], items(&result["entities"]).len());
    if *count != listed {
        text += &format!("{listed} of {count}; --limit lists more\n");
    }
    text
}

fn kind(kind: &Json) -> [String; 3] {
    let values = match (kind["resource"] == true, &kind["components"]) {
        _ if kind["parked"] == true => "parked".to_owned(),
        (true, count) if count == 0 => "resource".to_owned(),
        (true, count) => format!("resource, {count}"),
        (false, count) => count.to_string(),
    };
    [
        plain(&kind["name"]),
        values,
        joined(&kind["fields"], field) + &joined(&kind["variants"], plain),
    ]
}

fn field(field: &Json) -> String {
    format!("{}: {}", plain(&field["name"]), plain(&field["type"]))
}

fn service(service: &Json) -> [String; 4] {
    let [name, module, reply] = ["name", "module", "reply"].map(|key| plain(&service[key]));
    [name, module, joined(&service["fields"], field), reply]
}

fn reload(event: &Json) -> String {
    let change = |change: &Json| {
        let [kind, subject, detail] = ["kind", "subject", "detail"].map(|key| plain(&change[key]));
        let colon = if detail.is_empty() { "" } else { ": " };
        format!("  {} {subject}{colon}{detail}\n", kind.replace('_', " "))
    };
    let subject = match event.get("reason") {
        Some(reason) => format!("{}: {}", plain(&event["path"]), plain(reason)),
        None => plain(event.get("module").unwrap_or(&event["path"])),
    };
    let changes: String = items(&event["changes"]).iter().map(change).collect();
    format!("{} {subject}\n{changes}", plain(&event["event"]))
}

/// Aligned columns, or nothing if there are no rows.
fn table<const N: usize>(
    titles: [&str; N],
    list: &Json,
    row: impl Fn(&Json) -> [String; N],
) -> String {
    if items(list).is_empty() {
        return String::new();
    }
    let rows: Vec<_> = std::iter::once(titles.map(str::to_owned))
        .chain(items(list).iter().map(row))
        .map(|row| row.map(|cell| cell.lines().next().unwrap_or_default().to_owned()))
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default().min(80)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn joined(list: &Json, item: impl Fn(&Json) -> String) -> String {
    items(list).iter().map(item).collect::<Vec<_>>().join(", ")
}

fn plain(value: &Json) -> String {
    match value {
        Json::Null => "-".to_owned(),
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}
