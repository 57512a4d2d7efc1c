-- The large part of the dominator tree, for drawing.
-- Siblings that are too small alone are merged by class, and have no address.
-- @param min_percent=0.2 The least share of the live heap to list.
-- @param depth=16 The number of levels.
with recursive cutoff as (
  select cast(sum(shallow_size) * $min_percent / 100 as bigint) as smallest from objects where reachable
),
tree as (
  select 1 as depth, smallest, cast(null as bigint) as parent_id,
         case when child['objects'] = 1 then address_of(child['largest']) end as id,
         child['class_name'] as class_name, child['objects'] as objects, child['retained_size'] as bytes
  from (select smallest, unnest(dominator_tree(null, 1, smallest, smallest)) as child from cutoff)
  union all
  select depth + 1, smallest, id, case when child['objects'] = 1 then address_of(child['largest']) end,
         child['class_name'], child['objects'], child['retained_size']
  from (select depth, smallest, id, unnest(dominated_groups(object_at(id), smallest)) as child from tree where depth < $depth)
  where child['retained_size'] >= smallest
)
select t.depth, object_at(parent_id) as parent, object_at(id) as address,
       case when address_of(step['address']) = parent_id then step['field'] end as field,
       coalesce('class ' || c.name, class_name) as class_name,
       objects, bytes as retained_size
from (select *, array_element(root_path(object_at(id)), -2) as step from tree) t
left join classes c on address_of(c.address) = id
order by t.depth, bytes desc, id, 5;
