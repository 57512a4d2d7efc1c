//! The functions that give rows for browsing: referrers, groups of the dominator tree, and paths that ignore references.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::random::{Model, OURS, STRENGTHS, assert_rows};
use super::{Dump, Pattern, links};
use crate::support::{DEMO, Sandbox};

#[test]
fn referrers_are_the_references_that_lead_to_an_object() {
    let (model, dump) = Model::random(60);
    let edges = model.all().flat_map(|at| model.nodes[at].edges.iter().map(move |&(to, strength)| (at, to, strength)));
    let rows = edges
        .clone()
        .map(|(at, to, strength)| format!("{}|{}|{}", model.name(to), model.name(at), STRENGTHS[strength]));
    let query =
        format!("select address, r.source, r.strength from (select address, unnest(referrers(address)) r {OURS})");
    assert_rows(&dump, &[], &query, rows);

    let mut counts = BTreeMap::new();
    for (at, to, _) in edges {
        let class = Some(model.nodes[at].class.as_str()).filter(|class| !class.is_empty()).unwrap_or("Entry");
        *counts.entry((to, class)).or_insert(0) += 1;
    }
    let rows = counts.iter().map(|(&(to, class), count)| format!("{}|{class}|{count}", model.name(to)));
    let groups = format!("select address, unnest(referrer_groups(address)) g {OURS}");
    assert_rows(&dump, &[], &format!("select address, g.class_name, sum(g.refs) from ({groups}) group by 1, 2"), rows);
}

#[test]
fn referrers_come_in_pages_and_by_group() {
    let dump = Dump::new(links(10_000, Pattern::Star));
    let groups = dump.rows("select * from referrer_groups(0x1000000)");
    assert_eq!(groups, ["Link|field|previous|strong|9999|0x1000010", "Link[]|element||strong|1|0x1027100"]);
    let page = dump.rows("select source from referrers(0x1000000, 8194, 'Link', 'previous') offset 8191");
    assert_eq!(page, ["0x1020000", "0x1020010", "0x1020020"]);
    assert_eq!(dump.rows("select r.source, idx from referrers(0x1000000, 5, 'Link[]') r"), ["0x1027100|0"]);
    assert_eq!(dump.rows("select count(*) from referrers(0x1000000, 5, 'Link', 'next')"), ["0"]);
    dump.ask(&[], "select * from referrers(0x1000000, 5, 'Lnk')").assert_fails(1, "there is no class Lnk");
}

#[test]
fn the_first_level_of_the_tree_sums_up_what_an_object_dominates() {
    let (_, dump) = Model::random(61);
    let expected = dump.rows(
        "select dominator, class_name, count(*), sum(retained_size), first_value(address order by retained_size desc, address) \
         from objects where reachable group by 1, 2",
    );
    let query = "select address, g.class_name, g.objects, g.retained_size, g.largest \
                 from (select address, unnest(dominator_tree(address)) g from (select address from objects union all select null))";
    assert_rows(&dump, &[], query, expected);
    let largest = "select address, retained_size from objects where reachable and dominator is null and class_name = 'Red' \
                   order by 2 desc, 1";
    assert_eq!(
        dump.rows("select address, retained_size from largest_dominated(null, 5, 'Red')"),
        dump.rows(largest)[..5]
    );
}

#[test]
fn the_tree_goes_on_below_groups_and_folds_chains() {
    let receipts = "select depth, parent_id, class_name, objects, retained_size, retained_objects \
                    from dominator_tree(static_field('Library', 'receipts'), 3, null, 1000000)";
    // An entry has 40 bytes and a receipt 24, with an `Instant` of 24 and a page of 4112. Keys from 128 on are their own.
    let rows = [
        format!("1||java.util.LinkedHashMap$Entry|1000|{}|4872", 1000 * (40 + 24 + 24 + 4112) + 872 * 16),
        "2|1|Library$Receipt|1000|4160000|3000".into(),
        "3|2|byte[]|1000|4112000|1000".into(),
    ];
    assert_eq!(Sandbox::new().rows(DEMO, receipts), rows);
    let chain = Dump::new(links(1000, Pattern::Chain));
    let query = "select depth, objects, retained_size from dominator_tree(null, 9) where class_name = 'Link'";
    assert_eq!(chain.rows(query), ["1|1000|16000"]);
}

/// Where some references and roots are ignored, a path is as good as the best of the graph without them.
#[test]
fn a_path_avoids_what_is_ignored() {
    for seed in 70..76 {
        let ((mut model, dump), mut rng) = (Model::random(seed), Rng::with_seed(seed));
        let (whole, mut ignored) = (model.best_paths(), Vec::new());
        for at in model.all() {
            if let Some(&(cut, _)) = model.nodes[at].edges.first().filter(|_| rng.u8(..5) == 0) {
                model.nodes[at].edges.retain(|&(to, _)| to != cut);
                ignored.push(format!("'{}>{}'", model.name(at), model.name(cut)));
            }
        }
        let root = model.roots[0];
        model.roots.retain(|&other| other != root);
        ignored.push(format!("'{}'", model.name(root)));
        let best = model.best_paths();
        assert_ne!(best, whole);

        let steps = format!("select address as last, unnest(path_steps(address, [{}])) s {OURS}", ignored.join(", "));
        let rows =
            dump.ask(&[], &format!("select last, s.address, s.strength from ({steps}) order by last, s.depth")).cells();
        let number = |name: &str| model.all().find(|&at| model.name(at) == name).unwrap();
        let mut reached = BTreeSet::new();
        for path in rows.chunk_by(|one, other| one[0] == other[0]) {
            let (end, objects) = (number(&path[0][0]), Vec::from_iter(path.iter().map(|step| number(&step[1]))));
            let strengths =
                Vec::from_iter(path.iter().filter_map(|step| STRENGTHS.iter().position(|name| *name == step[2])));
            let is_edge =
                |(pair, &strength): (&[usize], &usize)| model.nodes[pair[0]].edges.contains(&(pair[1], strength));
            assert!(objects.windows(2).zip(&strengths).all(is_edge), "{path:?}");
            assert!(model.roots.contains(&objects[0]) && objects.last() == Some(&end), "{path:?}");
            let (strength, length) = best[end].unwrap();
            assert_eq!(strengths.into_iter().max().unwrap_or(0), strength, "{path:?}");
            assert!(strength > 0 || path.len() == length, "{path:?}");
            reached.insert(end);
        }
        assert_eq!(reached, model.all().filter(|&at| best[at].is_some()).collect());
    }
}

#[test]
fn a_long_path_has_its_two_ends() {
    let dump = Dump::new(links(50_000, Pattern::Chain));
    let depths: Vec<String> = (0..50).chain(49_950..50_000).map(|depth| depth.to_string()).collect();
    assert_eq!(dump.rows("select depth from path_steps(0x1000000)"), depths);
    assert_eq!(dump.rows("select count(*) from path_steps(0x1000000, ['0x10c34f0'])"), ["0"]);
    assert_eq!(dump.rows("select count(*) from path_steps(0x1000000, ['Link.previous'])"), ["0"]);
    assert_eq!(dump.rows("select count(*) from root_path(0x1000000)"), ["50000"]);
}

#[test]
fn live_totals_come_from_the_index() {
    let (model, dump) = Model::random(62);
    let best = model.best_paths();
    let live = |name: &str| model.all().filter(|&at| model.nodes[at].class == name && best[at].is_some()).count();
    let query = "select class_name, count(*), sum(shallow_size) from objects where reachable group by 1";
    let rows = dump.rows(query);
    for name in ["Red", "Green"] {
        assert!(rows.contains(&format!("{name}|{}|{}", live(name), 24 * live(name))), "{rows:?}");
    }
    assert!(dump.rows(&format!("explain {query}")).concat().contains("table=class_totals"));
}
