-- The live collections that gained most elements, from the snapshot `before` to `after`.
-- Collections are matched by their owner, or by their path if only the JDK holds them.
-- A set, wrapper or view is counted as the collection inside it.
-- @param limit=20 The number of rows.
with live as (
  select -1 as sign, address, class_name, size from before.collections
  where wraps is null and require(address, 'primitives') and reachable(address)
  union all
  select 1 as sign, address, class_name, size from after.collections
  where wraps is null and require(address, 'primitives') and reachable(address)
),
totals as (
  select coalesce(owner(address), path_signature(address)) as holder, class_name, sign,
         count(*) as collections, sum(size) as elements
  from live
  group by 1, 2, 3
)
select stable_name(holder) as holder, stable_name(class_name) as class_name,
       sum(sign * elements) as added_elements, sum(sign * collections) as added_collections,
       sum(case when sign = 1 then elements else 0 end) as elements
from totals
group by 1, 2
having sum(sign * elements) > 0
order by added_elements desc, 1, 2
limit $limit;
