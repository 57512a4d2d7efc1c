//! The solver on plain edge lists: small ones against the definition, and large ones against Lengauer and Tarjan.

mod oracles;

use super::peeling::Peeling;
use super::{Dominator, RetainedSizes, Solution, Start, shortcuts, solve};
use crate::graph::late::rows;
use crate::graph::links::LinkView;
use crate::graph::scratch::Marks;
use crate::index::{Cache, Store, Workers};

#[derive(Debug, Default)]
struct EdgeList {
    nodes: u32,
    roots: Vec<u32>,
    class_held: Vec<u32>,
    parts_of_classes: Vec<u32>,
    /// Each edge is a source and a target.
    edges: Vec<[u32; 2]>,
}

/// Some sizes do not fit 32 bits, and more sums do not.
fn own_size(node: u32) -> u64 {
    match node % 23 {
        3 => 5 << 30,
        7 | 11 => 3 << 30,
        _ => u64::from(node % 5) * 8,
    }
}

struct Solved {
    dominators: Vec<Dominator>,
    sizes: Vec<u64>,
    was_peeled: bool,
}

impl EdgeList {
    fn solved(&self, workers: &Workers) -> Solved {
        workers.run(|| self.solved_in(Cache::default().passing_store())).unwrap()
    }

    fn solved_in(&self, store: Store) -> Solved {
        let mut edges = self.edges.clone();
        edges.sort_by_key(|&[source, _]| source);
        let edges = rows(&store, self.nodes as usize, [&edges, &[]]).unwrap();
        let parts = Marks::of(&store, self.nodes as usize, |node| self.parts_of_classes.contains(&node)).unwrap();
        let hubs = &Vec::from_iter((0..self.nodes).step_by(11).take(100));
        let start =
            Start { class_held: &self.class_held, hubs, parts_of_classes: Some(parts), ..Start::plain(&self.roots) };
        let links = LinkView { starts: &edges.starts, entries: &edges.entries };
        let roots = &shortcuts::tops(links, &start);
        let peeling = Peeling::find(&store, links, &Start { roots, parts_of_classes: None, ..start });
        let was_peeled = peeling.unwrap().is_some();
        let (solution, reached) = solve(&store, edges, start, own_size, |leftovers| Ok(leftovers.reached)).unwrap();
        let Solution { dominators, sizes } = solution;
        let dominators = Vec::from_iter(dominators.iter().map(|word| Dominator(word & !Dominator::SPARE_BIT)));
        assert!(
            dominators.iter().zip(reached.iter()).all(|(&own, &flag)| (own != Dominator::UNREACHED) == (flag == 1))
        );
        let extra = |node: u32| own_size(node / 2);
        let sizes =
            RetainedSizes::new(sizes.freeze_with(&store, (0..self.nodes).map(|node| (node, extra(node)))).unwrap());
        Solved { dominators, sizes: (0..self.nodes).map(|node| sizes.of(node) - extra(node)).collect(), was_peeled }
    }
}

/// Edges of a short reach make the tree deep, and edges of a long reach make it flat. The more of them point the
/// same way, the more of the graph peels.
fn small_graph(seed: u64) -> EdgeList {
    let mut random = fastrand::Rng::with_seed(seed);
    let nodes = random.u32(1..50);
    let (reach, one_way) = (random.u32(1..=nodes), random.f32() * 1.3);
    let mut order: Vec<u32> = (0..nodes).collect();
    random.shuffle(&mut order[(seed % 2) as usize..]);
    let mut take = |most: usize| Vec::from_iter(order.drain(..most.min(order.len())));
    let (roots, class_held) = (take(random.usize(1..4)), take(random.usize(0..3)));
    // Some graphs have more non-tree edges than the search handles in one batch.
    let edge_count = random.u32(0..nodes * if seed.is_multiple_of(20) { 20 } else { 4 });
    let edge = |_| {
        let source = random.u32(0..nodes);
        let target = (source + nodes - reach + random.u32(0..=2 * reach)) % nodes;
        if random.f32() < one_way { [source.min(target), source.max(target)] } else { [source, target] }
    };
    let edges = (0..edge_count).map(edge).collect();
    let parts_of_classes = (0..nodes).filter(|_| random.bool()).collect();
    EdgeList { nodes, roots, class_held, parts_of_classes, edges }
}

/// Small trees, mostly near their owners and in either order, with some references far away and some back.
fn heap_like(nodes: u32, back_in: u32) -> EdgeList {
    let mut random = fastrand::Rng::with_seed(nodes.into());
    let mut edges = Vec::new();
    for node in 1..nodes {
        let owner = if node % 40 == 0 { random.u32(0..node) } else { node - random.u32(1..=node % 40) };
        edges.extend((random.u32(0..5000) > 0).then_some([owner, node]));
        edges.extend((random.u32(0..back_in) == 0).then_some([node, owner]));
        edges.extend((random.u32(0..8) == 0).then(|| [node, random.u32(0..nodes / 40) * 40 + 39]));
        edges.extend((random.u32(0..8) == 0).then(|| [node, (node + random.u32(1..4)).min(nodes - 1)]));
    }
    let mirrored = |node: u32| if (node / 4000) % 3 == 1 { node / 4000 * 4000 + 3999 - node % 4000 } else { node };
    let edges = edges.into_iter().map(|edge| edge.map(mirrored)).collect();
    EdgeList { nodes, roots: vec![0], edges, ..EdgeList::default() }
}

#[test]
fn small_graphs_agree_with_the_definition() {
    let (mut peeled, workers) = (0, Workers::new(4));
    for graph in (0..1000).map(small_graph) {
        let solved = graph.solved(&workers);
        assert_eq!((solved.dominators, solved.sizes), graph.by_definition(), "{graph:?}");
        peeled += u32::from(solved.was_peeled);
    }
    assert!((200..800).contains(&peeled), "both ways through the solver must be taken: {peeled}");
}

#[test]
fn millions_of_nodes_agree_with_lengauer_and_tarjan_on_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(1);
    let edges = (0..900_000).map(|_| [random.u32(0..300_000), random.u32(0..300_000)]).collect();
    let tangle = EdgeList { nodes: 300_000, roots: vec![0, 1, 2], edges, ..EdgeList::default() };
    for (graph, peels) in [(heap_like(2_000_000, 30), true), (heap_like(240_000, 3), true), (tangle, false)] {
        let expected = graph.by_lengauer_and_tarjan();
        for threads in [1, 5] {
            let solved = graph.solved(&Workers::new(threads));
            assert_eq!(solved.was_peeled, peels && threads > 1);
            assert!(solved.dominators == expected.0 && solved.sizes == expected.1, "{} nodes", graph.nodes);
        }
    }
}

#[test]
fn a_graph_that_is_too_large_for_memory_is_peeled_on_one_thread_too() {
    let (graph, store) = (heap_like(240_000, 30), Cache::default().passing_store());
    store.expect_memory(u64::MAX);
    let solved = Workers::new(1).run(|| graph.solved_in(store)).unwrap();
    assert!(solved.was_peeled && (solved.dominators, solved.sizes) == graph.by_lengauer_and_tarjan());
}

#[test]
fn what_two_roots_share_is_a_root_too_and_the_way_to_the_hubs_comes_first() {
    // Both threads hold the loader 2, which holds the classes 4 and 5 through 3. Only the first holds 6.
    let edges = [[0, 2], [0, 6], [1, 2], [2, 3], [3, 4], [3, 5], [4, 2], [5, 2]];
    let edges = rows(&Cache::default().passing_store(), 7, [&edges, &[]]).unwrap();
    let links = LinkView { starts: &edges.starts, entries: &edges.entries };
    assert_eq!(shortcuts::tops(links, &Start { hubs: &[4, 5], ..Start::plain(&[0, 1]) }), [2, 0, 1]);
}

#[test]
fn a_dominator_can_lie_above_the_semidominator() {
    // The semidominator of 3 is 1, but the path 0, 2, 3 avoids 1. The edge from 3 keeps all in the core.
    let edges = vec![[0, 1], [1, 2], [2, 3], [1, 3], [0, 2], [4, 3], [3, 3]];
    let solved = EdgeList { nodes: 5, roots: vec![0], edges, ..EdgeList::default() }.solved(&Workers::new(4));
    let under_0 = Dominator::of(0);
    assert_eq!(solved.dominators, [Dominator::TOP, under_0, under_0, under_0, Dominator::UNREACHED]);
}

/// Recursion would overflow the stack here, and climbing from dominator to dominator would take 10¹⁰ steps.
#[test]
fn a_deep_list_whose_end_shares_many_leaves_with_the_rest() {
    const LENGTH: u32 = 100_000;
    for leaves_peel in [true, false] {
        let list = (1..LENGTH).map(|node| [node - 1, node]);
        let leaves = (LENGTH..2 * LENGTH).flat_map(|leaf| [[LENGTH - 1, leaf], [leaf % 7, leaf]]);
        let loops = (LENGTH..2 * LENGTH).filter(|_| !leaves_peel).map(|leaf| [leaf, leaf]);
        let edges = list.chain(leaves).chain(loops).collect();
        let solved =
            EdgeList { nodes: 2 * LENGTH, roots: vec![0], edges, ..EdgeList::default() }.solved(&Workers::new(4));
        assert_eq!(solved.was_peeled, leaves_peel);
        for (node, &dominator) in (0..).zip(&solved.dominators).skip(1) {
            assert_eq!(dominator, Dominator::of(if node < LENGTH { node - 1 } else { node % 7 }));
        }
    }
}
