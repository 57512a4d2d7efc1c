-- How much of the heap is live, and how firmly it is held.
-- `none` is garbage: no GC root reaches it. `unknown` may be garbage or live, as the snapshot lacks some roots.
select reachability,
       count(*) as objects,
       sum(shallow_size) as shallow_size,
       round(100.0 * sum(shallow_size) / sum(sum(shallow_size)) over (), 1) as percent
from objects
group by reachability
order by shallow_size desc, reachability;
