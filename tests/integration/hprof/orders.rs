//! References lead to the right objects, in whatever order a dump has those.

use crate::support::Sandbox;
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, NULL};

/// Enough for several chunks.
const LINKS: usize = 60_000;

/// A ring whose links are numbered in the order of their addresses, with classes between some of them.
fn ring(order: &[usize]) -> Vec<u8> {
    let mut heap = HeapBuilder::new();
    let link = heap.class("app/Link", &[("n", Int(0)), ("next", NULL)]);
    let mut reserve = |n: usize| {
        if n % 7001 == 3 {
            heap.class(&format!("app/Between{n}"), &[]);
        }
        heap.reserve()
    };
    let ids = Vec::from_iter((0..LINKS).map(&mut reserve));
    order.iter().for_each(|&n| heap.instance_at(ids[n], link, &[Int(n as i32), Ref(ids[(n + 1) % LINKS])]));
    heap.finish()
}

#[test]
fn objects_are_found_in_any_order_of_their_records() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let sorted = Vec::from_iter(0..LINKS);
    let mut orders = vec![sorted.clone(); 6];
    orders[1].reverse();
    random.shuffle(&mut orders[2]);
    // Two threads of a JVM take regions by turns.
    orders[3].sort_by_key(|n| n / 11_000 % 2);
    orders[4].swap(20_000, 20_001);
    orders[5][15_000..45_000].rotate_left(1);
    let query = format!("select count(*) from app.Link l where l.next.n = (l.n + 1) % {LINKS}");
    for (nth, order) in orders.iter().enumerate() {
        let name = format!("ring{nth}");
        assert_eq!(sandbox.query(&[sandbox.write(&name, ring(order))], &query).rows(), [LINKS.to_string()], "{nth}");
    }
}
