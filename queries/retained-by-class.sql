-- The classes whose live instances keep the most bytes alive: what would be freed if they all went.
-- Rows overlap, as one class holds another.
-- @param pattern='' A regular expression for class names.
-- @param limit=50 The number of rows.
with live as (
  select class_address, class_name, count(*) as objects, sum(shallow_size) as shallow_size
  from objects
  where class_name ~ class_pattern($pattern) and reachable
  group by class_address, class_name
)
select class_name, objects, shallow_size, total_retained_size as retained_size
-- A dump may lack the class objects of primitive arrays.
from live join classes on name = class_name and (address is not distinct from class_address)
order by retained_size desc, class_name
limit $limit;
