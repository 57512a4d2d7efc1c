-- The objects at the top of the dominator tree that retain the most.
-- No row is inside another, so they can be added up.
-- @param limit=20 The number of rows.
with largest as (
  select address, class_name, shallow_size, retained_size
  from objects
  where reachable and dominator is null
  order by retained_size desc, address_of(address)
  limit $limit
)
select address, class_name, shallow_size, retained_size, path_to_root(address) as path
from largest
order by retained_size desc, address_of(address);
