//! Random graphs, against the definitions worked out by brute force.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::{Dump, reference_classes, rooted_class};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL, Value};

pub(super) const STRENGTHS: [&str; 5] = ["strong", "soft", "weak", "final", "phantom"];
/// No object has this address.
pub(super) const ABSENT: Id = 0x7777_0008;
const NODE_FIELDS: usize = 3;
const NODE_SIZE: u64 = 24;
/// The objects that `Model` knows.
pub(super) const OURS: &str = "from objects where kind = 'instance'";

#[derive(Clone)]
pub(super) struct Node {
    pub address: Id,
    pub class: String,
    /// The target of each reference, and its strength as a position in `STRENGTHS`.
    pub edges: Vec<(usize, usize)>,
}

#[derive(Clone)]
pub(super) struct Model {
    pub nodes: Vec<Node>,
    pub roots: Vec<usize>,
}

impl Model {
    /// Several islands, from long chains to dense tangles, with cycles, self and dangling references, and repeated roots.
    pub fn random(seed: u64) -> (Self, Dump) {
        let (mut rng, mut heap) = (Rng::with_seed(seed), HeapBuilder::new());
        let spec = ClassSpec { fields: &[("a", NULL), ("b", NULL), ("c", NULL)], ..ClassSpec::default() };
        let plain = ["Red", "Green"].map(|name| (name, rooted_class(&mut heap, name, spec)));
        // As in a `WeakHashMap`, these have strong fields too. The inherited referent comes last.
        let references = reference_classes(&mut heap)
            .map(|parent| rooted_class(&mut heap, "Entry", ClassSpec { parent, fields: &spec.fields[1..], ..spec }));
        let mut addresses: Vec<Id> = (0..300).map(|_| heap.reserve()).collect();
        rng.shuffle(&mut addresses);
        let mut model = Self { nodes: Vec::new(), roots: Vec::new() };
        while model.nodes.len() < addresses.len() {
            let island = model.nodes.len()..addresses.len().min(model.nodes.len() + rng.usize(1..80));
            let (density, root_count) = (rng.f32() * 0.7, if rng.bool() { 1 } else { rng.usize(0..12) });
            // Some islands have hardly any weak references, and some have little else.
            let weak_one_in = [3, 6, 12, 60][rng.usize(..4)];
            model
                .roots
                .extend((0..root_count).map(|nth| if nth == 0 { island.start } else { rng.usize(island.clone()) }));
            for at in island.clone() {
                let strength = if rng.u8(..weak_one_in) == 0 { rng.usize(1..STRENGTHS.len()) } else { 0 };
                let next = Some(at + 1).filter(|next| island.contains(next) && rng.u8(..20) > 0);
                let mut slots = vec![next];
                slots.resize_with(NODE_FIELDS, || (rng.f32() < density).then(|| rng.usize(island.clone())));
                rng.shuffle(&mut slots);
                let (name, class) = if strength == 0 { plain[rng.usize(..2)] } else { ("", references[strength - 1]) };
                let nowhere = if rng.u8(..4) == 0 { ABSENT } else { 0 };
                let values: Vec<_> =
                    slots.iter().map(|slot| Value::Ref(slot.map_or(nowhere, |to| addresses[to]))).collect();
                heap.instance_at(addresses[at], class, &values);
                let strengths = (1..=NODE_FIELDS).map(|nth| if nth == NODE_FIELDS { strength } else { 0 });
                let edges = slots.into_iter().zip(strengths).filter_map(|(to, strength)| Some((to?, strength)));
                model.nodes.push(Node { address: addresses[at], class: name.into(), edges: edges.collect() });
            }
        }
        model.roots.iter().for_each(|&root| heap.root(addresses[root]));
        (model, Dump::new(heap.finish()))
    }

    /// The strength and length of each node's path, which continues that of the node before it.
    pub fn best_paths(&self) -> Vec<Option<(usize, usize)>> {
        let mut best = vec![None; self.nodes.len()];
        let mut offers: BTreeSet<_> = self.roots.iter().map(|&root| (0, 1, root)).collect();
        while let Some((strength, length, at)) = offers.pop_first() {
            if best[at].is_none() {
                best[at] = Some((strength, length));
                offers.extend(self.nodes[at].edges.iter().map(|&(to, own)| (strength.max(own), length + 1, to)));
            }
        }
        best
    }

    /// Without the references that cannot be the last step of a strongest path.
    fn discounted(&self) -> Self {
        let (best, mut model) = (self.best_paths(), self.clone());
        let strength = |at: usize| best[at].map(|(strength, _)| strength);
        for (at, node) in model.nodes.iter_mut().enumerate() {
            node.edges.retain(|&(to, own)| strength(at).map(|strength| strength.max(own)) == strength(to));
        }
        model
    }

    /// Each rule's flags, with the references that count under it.
    fn by_rule(&self) -> [(&'static [&'static str], Self); 2] {
        [(&[], self.discounted()), (&["--retention", "mat"], self.clone())]
    }

    fn reachable_without(&self, removed: &BTreeSet<usize>) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), self.roots.clone());
        while let Some(at) = pending.pop() {
            if !removed.contains(&at) && reached.insert(at) {
                pending.extend(self.nodes[at].edges.iter().map(|&(to, _)| to));
            }
        }
        reached
    }

    fn freed_with(&self, removed: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        &self.reachable_without(&BTreeSet::new()) - &self.reachable_without(&removed.into_iter().collect())
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.nodes.len()
    }

    fn size(&self, set: &BTreeSet<usize>) -> u64 {
        set.len() as u64 * NODE_SIZE
    }

    pub fn name(&self, at: usize) -> String {
        format!("{:#x}", self.nodes[at].address)
    }
}

#[track_caller]
pub(super) fn assert_rows(dump: &Dump, flags: &[&str], query: &str, expected: impl IntoIterator<Item = String>) {
    let (mut rows, mut expected) = (dump.ask(flags, query).assert_quiet().rows(), Vec::from_iter(expected));
    rows.sort();
    expected.sort();
    assert_eq!(rows, expected, "{flags:?} {query}");
}

/// Both rules use one index, so this also shows that their parts stay apart.
#[test]
fn an_object_retains_what_becomes_unreachable_without_it() {
    for seed in 0..12 {
        let (whole, dump) = Model::random(seed);
        let [collector, mat] = whole.by_rule().map(|(flags, model)| {
            let freed: Vec<_> = model.all().map(|at| model.freed_with([at])).collect();
            assert_dominators(&dump, flags, &model, &freed, seed < 2);
            freed
        });
        assert_ne!(collector, mat, "seed {seed} has no reference that the rules differ on");
        // The dominators find the strengths in their own way, and leave them in the index.
        let best = whole.best_paths();
        let strength = |at: usize| best[at].map_or("none", |(strength, _)| STRENGTHS[strength]);
        let rows = whole.all().map(|at| format!("{}|{}", whole.name(at), strength(at)));
        assert_rows(&dump, &[], &format!("select address, reachability(address) {OURS}"), rows);
    }
}

fn assert_dominators(dump: &Dump, flags: &[&str], model: &Model, freed: &[BTreeSet<usize>], is_thorough: bool) {
    let above = |at: usize| model.all().filter(|&other| other != at && freed[other].contains(&at)).collect::<Vec<_>>();
    let dominator = |at: usize| above(at).into_iter().min_by_key(|&other| freed[other].len());
    let rows = model.all().map(|at| {
        let size = if freed[at].is_empty() { String::new() } else { model.size(&freed[at]).to_string() };
        let dominator = dominator(at).map_or_else(String::new, |other| model.name(other));
        format!("{}|{dominator}|{size}|{}", model.name(at), !freed[at].is_empty())
    });
    assert_rows(dump, flags, &format!("select address, dominator, retained_size, reachable {OURS}"), rows);
    if !is_thorough {
        return;
    }

    let pair = |one: usize, other: usize| format!("{}|{}", model.name(one), model.name(other));
    let children = model.all().filter_map(|at| Some(pair(dominator(at)?, at)));
    assert_rows(dump, flags, &format!("select address, unnest(dominated(address)) {OURS}"), children);
    let pairs = model.all().flat_map(|at| above(at).into_iter().map(move |other| pair(at, other)));
    let query = format!(
        "with ours as (select address {OURS}) select * from ours a, ours b where dominated_by(a.address, b.address)"
    );
    assert_rows(dump, flags, &query, pairs);
    let totals = ["Red", "Green"].map(|name| {
        let instances = model.all().filter(|&at| model.nodes[at].class == name);
        format!("{name}|{}", model.size(&model.freed_with(instances)))
    });
    assert_rows(dump, flags, "select name, total_retained_size from classes where name in ('Red', 'Green')", totals);
}

#[test]
fn a_retained_set_is_what_the_removal_of_a_group_frees() {
    for (seed, groups) in (20..).zip([2, 4, 7, 11, 17, 23, 41, 73, 149, 251]) {
        let (whole, dump) = Model::random(seed);
        let group = |at: usize| whole.nodes[at].address / 8 % groups;
        let keys: BTreeSet<u64> = whole.all().map(group).collect();
        let grouped =
            |aggregate: &str| format!("select address_of(address) / 8 % {groups} g, {aggregate} v {OURS} group by 1");
        for (flags, model) in whole.by_rule() {
            let freed: Vec<_> =
                keys.iter().map(|&key| (key, model.freed_with(model.all().filter(|&at| group(at) == key)))).collect();
            let sizes = freed.iter().map(|(key, set)| format!("{key}|{}", model.size(set)));
            assert_rows(&dump, flags, &grouped("retained_set_size(address)"), sizes);
            let members = freed.iter().flat_map(|(key, set)| set.iter().map(move |&at| (key, at)));
            let members = members.map(|(key, at)| format!("{key}|{}", model.name(at)));
            let query = format!("select g, unnest(v) from ({})", grouped("retained_set(address)"));
            assert_rows(&dump, flags, &query, members);
        }
    }
}

/// The first groups of a session are answered without the index of exits.
#[test]
fn one_group_alone_frees_the_same() {
    for (seed, groups) in (70..).zip([2, 3, 5, 9, 17, 40]) {
        let (whole, dump) = Model::random(seed);
        for (flags, model) in whole.by_rule() {
            for key in whole.nodes[..2].iter().map(|node| node.address / 8 % groups) {
                let freed = model.freed_with(model.all().filter(|&at| whole.nodes[at].address / 8 % groups == key));
                let ours = format!("(select address {OURS})");
                let query = format!(
                    "select retained_set_size(address) from {ours} where address_of(address) / 8 % {groups} = {key}"
                );
                assert_rows(&dump, flags, &query, [model.size(&freed).to_string()]);
            }
        }
    }
}

#[test]
fn totals_by_reachability_come_from_the_index() {
    for seed in 80..83 {
        let (model, dump) = Model::random(seed);
        let mut totals: BTreeMap<(&str, &str), u64> = BTreeMap::new();
        for (node, best) in
            model.nodes.iter().zip(model.best_paths()).filter(|(node, _)| ["Red", "Green"].contains(&&*node.class))
        {
            *totals.entry((&node.class, best.map_or("none", |(strength, _)| STRENGTHS[strength]))).or_default() += 1;
        }
        let query = "select class_name, reachability, reachable, count(*), sum(shallow_size) from objects group by 1, 2, 3 \
                     having concat(class_name, count(*)) ~ '^(Red|Green)[0-9]'";
        assert!(dump.rows(&format!("explain {query}")).concat().contains("table=class_totals"));
        for flags in [&[][..], &["--live"]] {
            let in_view = totals.iter().filter(|((_, held), _)| flags.is_empty() || *held != "none");
            let rows = in_view
                .map(|((class, held), count)| format!("{class}|{held}|{}|{count}|{}", *held != "none", 24 * count));
            assert_rows(&dump, flags, query, rows);
        }
    }
}

#[test]
fn a_path_is_the_shortest_one_of_the_greatest_strength() {
    for seed in 30..36 {
        let (model, dump) = Model::random(seed);
        let best = model.best_paths();
        let rows = model.all().map(|at| {
            let path =
                best[at].map_or("none|".into(), |(strength, length)| format!("{}|{length}", STRENGTHS[strength]));
            format!("{}|{path}", model.name(at))
        });
        assert_rows(
            &dump,
            &[],
            &format!("select address, reachability, array_length(root_path(address)) {OURS}"),
            rows,
        );
    }
}

#[test]
fn neighbours_are_distinct() {
    let (model, dump) = Model::random(40);
    let edges = model.all().flat_map(|at| model.nodes[at].edges.iter().map(move |&(to, _)| (at, to)));
    let edges: Vec<_> = edges.map(|(at, to)| format!("{}|{}", model.name(at), model.name(to))).collect();
    let present = format!("select source, target from refs where kind = 'field' and target != {ABSENT:#x}");
    assert_rows(&dump, &[], &present, edges.clone());
    let distinct = BTreeSet::from_iter(edges);
    assert_rows(&dump, &[], &format!("select unnest(inbounds(address)), address {OURS}"), distinct.clone());
    let outbound = format!(
        "select address, target from (select address, class_address, unnest(outbounds(address)) target {OURS}) \
         where target <> class_address"
    );
    assert_rows(&dump, &[], &outbound, distinct);
}

#[test]
fn the_top_retainers_are_the_first_of_all_objects() {
    let (_, dump) = Model::random(50);
    for filter in ["", "where dominator is null", "where kind = 'instance'", "where class_name = 'Red'"] {
        let query =
            format!("select retained_size, address, class_name(address) from objects o {filter} order by 1 desc, 2");
        let all = dump.rows(&query);
        for count in [1, 7, 150, 1000] {
            assert_eq!(dump.rows(&format!("{query} limit {count}")), all[..count.min(all.len())], "{filter} {count}");
        }
        assert_eq!(dump.rows(&format!("{query} limit 5 offset 3")), all[3..8]);
    }
}
