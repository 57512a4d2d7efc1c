-- The classes whose live instances grew or shrank most, from the snapshot `before` to `after`.
-- @param limit=20 The number of rows.
with totals as (
  select class_name, -count(*) as objects, -sum(shallow_size) as bytes, 0 as bytes_after
  from before.objects where reachable group by class_name
  union all
  select class_name, count(*) as objects, sum(shallow_size) as bytes, sum(shallow_size) as bytes_after
  from after.objects where reachable group by class_name
)
select stable_name(class_name) as class_name,
       sum(objects) as added_objects, sum(bytes) as added_size, sum(bytes_after) as shallow_size
from totals
group by 1
having sum(objects) <> 0 or sum(bytes) <> 0
order by added_size desc, 1
limit $limit;
