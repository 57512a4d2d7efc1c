-- The paths from GC roots to the instances of a class, with like paths merged.
-- @param class=byte[] The class's full name.
-- @param limit=20 The number of rows.
select count(*) as objects,
       sum(shallow_size) as shallow_size,
       min(address) as example,
       path_signature(address) as path
from objects
where class_name = $class and reachable
group by path
order by shallow_size desc, path
limit $limit;
