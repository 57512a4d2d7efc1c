//! Restores methods and frames. Where the optimizer has inlined methods, one frame becomes several.

use foldhash::HashMap;

use super::file::{ClassEntry, Mapping, MethodEntry};
use crate::heap::{Frame, FrameId, Member, Model};

/// Far deeper than optimizers inline.
const MAX_INLINING: usize = 256;

/// What some lines of a short method stand for: the inlined methods, innermost first, and then the method itself.
type Chain<'a> = &'a [MethodEntry<'a>];

pub(super) fn restore_method(mapping: &Mapping, entry: &ClassEntry, method: &mut Member) {
    let chains = chains(mapping, entry, &method.name, Some(&method.descriptor));
    if let Some(own) = sole_method(&chains) {
        method.name = own.original.into();
    }
}

pub(super) fn restore_stacks(mapping: &Mapping, model: &mut Model) {
    let (mut restored, mut places, mut entries) = (Vec::new(), Vec::new(), HashMap::default());
    for frame in &model.frames {
        let short = frame.class_name.as_deref().unwrap_or("");
        let entry = entries.entry(short).or_insert_with(|| mapping.class(short));
        let start = restored.len() as u32;
        restored.extend(restore_frame(mapping, entry.as_ref(), frame));
        places.push(start..restored.len() as u32);
    }
    // For each thread, the new depth of each of its old frames.
    let mut depths = HashMap::default();
    for thread in &mut model.threads {
        let (mut frames, mut own_depths) = (Vec::new(), Vec::new());
        for old in &thread.frames {
            own_depths.push(frames.len() as u32);
            frames.extend(places.get(old.0 as usize).cloned().unwrap_or_default().map(FrameId));
        }
        thread.frames = frames;
        depths.insert(thread.object, own_depths);
    }
    for root in &mut model.roots {
        let new_depth = |depth: u32| depths.get(&root.thread)?.get(depth as usize).copied();
        root.frame_depth = root.frame_depth.map(|depth| new_depth(depth).unwrap_or(depth));
    }
    model.frames = restored;
}

pub(super) fn restore_frame(mapping: &Mapping, entry: Option<&ClassEntry>, frame: &Frame) -> Vec<Frame> {
    let mut plain = Frame {
        class_name: frame.class_name.as_deref().map(|name| mapping.type_name(name)),
        signature: frame.signature.as_deref().map(|signature| mapping.descriptor(signature)),
        ..frame.clone()
    };
    let Some(entry) = entry else { return vec![plain] };
    // An obfuscator puts a placeholder where the name of the file was.
    let own_file = mapping.source_file(entry.original).or(frame.file.as_deref().filter(|name| name.contains('.')));
    plain.file = own_file.map(str::to_owned);
    let chains = chains(mapping, entry, frame.method.as_deref().unwrap_or(""), frame.signature.as_deref());
    let covers_line = |chain: &&Chain| match (range(&chain[0]), frame.line) {
        (Some((start, end)), Some(line)) => (start..=end).contains(&(line as usize)),
        (range, _) => range.is_none(),
    };
    let restore = |method: &MethodEntry| Frame {
        class_name: Some(method.class.unwrap_or(entry.original).into()),
        method: Some(method.original.into()),
        signature: Some(method.descriptor()),
        file: method.class.map_or(own_file, |class| mapping.source_file(class)).map(str::to_owned),
        line: frame.line.and_then(|line| original_line(method, line)),
    };
    match (&chains.iter().filter(covers_line).collect::<Vec<_>>()[..], sole_method(&chains)) {
        ([chain], _) => chain.iter().rev().take(MAX_INLINING).rev().map(restore).collect(),
        (_, Some(method)) => vec![Frame { line: None, ..restore(method) }],
        // Its line is the obfuscator's own number.
        _ if !chains.is_empty() => vec![Frame { line: None, ..plain }],
        _ => vec![plain],
    }
}

/// Those of a short method. R8 can change a signature, so one that nothing has does not narrow them down.
fn chains<'a>(mapping: &Mapping, entry: &'a ClassEntry<'a>, short: &str, descriptor: Option<&str>) -> Vec<Chain<'a>> {
    // Methods that are not inlined can share their lines too, and then state no others.
    let is_inlined = |inner: &MethodEntry, outer: &MethodEntry| {
        (inner.short, range(inner)) == (outer.short, range(outer))
            && range(outer).is_some()
            && outer.lines.is_some_and(|lines| lines.original_startline.is_some())
    };
    let named: Vec<Chain> = entry.methods.chunk_by(is_inlined).filter(|chain| chain[0].short == short).collect();
    let descriptor = descriptor.map(|descriptor| mapping.descriptor(descriptor));
    let typed: Vec<Chain> =
        named.iter().copied().filter(|chain| chain.last().map(MethodEntry::descriptor) == descriptor).collect();
    if typed.is_empty() { named } else { typed }
}

/// The method that all the chains end in, if they agree.
fn sole_method<'a>(chains: &[Chain<'a>]) -> Option<&'a MethodEntry<'a>> {
    let mut methods = chains.iter().filter_map(|chain| chain.last());
    let first = methods.next()?;
    let identity = |method: &MethodEntry<'a>| (method.class, method.original, method.parameters);
    methods.all(|method| identity(method) == identity(first)).then_some(first)
}

/// The lines of the short method that an entry is for.
fn range(method: &MethodEntry) -> Option<(usize, usize)> {
    method.lines.and_then(|lines| lines.startline.zip(lines.endline))
}

fn original_line(method: &MethodEntry, line: u32) -> Option<u32> {
    let Some((first, lines)) = method.lines.and_then(|lines| Some((lines.original_startline?, lines))) else {
        return Some(line);
    };
    let step = (line as usize).saturating_sub(lines.startline.unwrap_or(usize::MAX));
    let line = first.saturating_add(step).min(lines.original_endline.unwrap_or(first));
    u32::try_from(line).ok().filter(|&line| line > 0)
}
