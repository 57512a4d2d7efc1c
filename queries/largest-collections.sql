-- The live collections with the most elements, and who owns each.
-- @param limit=20 The number of rows.
with largest as (
  select address, size, capacity from collections
  where wraps is null and require(address, 'primitives') and reachable(address)
  order by size desc, address limit $limit
)
select address, size, capacity, retained_size(address) as retained_size, owner(address) as owner
from largest
order by size desc, address;
