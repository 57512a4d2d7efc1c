-- Soft, weak, final and phantom references by class, and the bytes that only their referents keep alive.
-- @param limit=30 The number of rows.
with all_references as (
  select class_name(this) as class_name, field(this, 'referent', 'ref') as target
  from instanceof."java.lang.ref.Reference"
),
loosely_held as (
  select address from objects where reachability in ('soft', 'weak', 'final', 'phantom')
)
select class_name,
       count(*) as objects,
       count(*) - count(target) as cleared,
       count(h.address) as not_strongly_held,
       coalesce(retained_set_size(h.address), 0) as retained_size
from loosely_held h right join all_references r on address_of(h.address) = address_of(r.target)
group by class_name
order by retained_size desc, objects desc, class_name
limit $limit;
