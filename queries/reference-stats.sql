-- Live soft, weak, final and phantom references by class, and the bytes that only their referents keep alive.
-- @param limit=30 The number of rows.
with all_references as (
  select class_name(this) as class_name, field(this, 'referent', 'ref') as target
  from instanceof."java.lang.ref.Reference"
  where reachable(this)
),
classified as (
  select *, case when reachability(target) in ('soft', 'weak', 'final', 'phantom') then target end as loosely_held
  from all_references
)
select class_name,
       count(*) as objects,
       count(*) - count(target) as cleared,
       count(loosely_held) as not_strongly_held,
       coalesce(retained_set_size(loosely_held), 0) as retained_size
from classified
group by class_name
order by retained_size desc, objects desc, class_name
limit $limit;
