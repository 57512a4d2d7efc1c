-- The paths from GC roots to the live instances of a class, with like paths merged.
-- @param class=byte[] The class's name. A short one will do if it is unique.
-- @param limit=20 The number of rows.
select count(*) as objects,
       sum(shallow_size) as shallow_size,
       min(address) as example,
       path_signature(address) as path
from objects
where class_name = class_named($class) and reachable
group by path
order by shallow_size desc, path
limit $limit;
