-- The large part of the dominator tree, for drawing.
-- Siblings that are too small alone are merged by class, and have no address.
-- @param min_percent=0.2 The least share of the heap to list.
-- @param depth=16 The number of levels.
with recursive smallest as (
  select cast(sum(total_shallow_size) * $min_percent / 100 as bigint) as smallest from classes
),
tree as (
  select 1 as depth, smallest, object_at(0) as parent,
         case when retained_size >= smallest then address end as address,
         class_name, count(*) as objects, sum(retained_size) as bytes
  from objects, smallest
  where reachable and dominator is null
  group by 2, 4, 5
  having sum(retained_size) >= smallest
  union all
  select depth + 1, smallest, parent, case when bytes >= smallest then child end, class_name(child), count(*), sum(bytes)
  from (
    select depth, smallest, parent, child, retained_size(child) as bytes
    from (select depth, smallest, address as parent, unnest(dominated(address)) as child from tree where depth < $depth)
  )
  group by 1, 2, 3, 4, 5
  having sum(bytes) >= smallest
)
select depth, parent, address,
       array_element(root_path(address), -1)['field'] as field,
       case when class_name = 'java.lang.Class' and address is not null then 'class ' || c.name else class_name end as class_name,
       objects, bytes as retained_size
from tree left join (select address as class_object, name from classes) c on address = class_object
order by depth, retained_size desc, address, class_name;
