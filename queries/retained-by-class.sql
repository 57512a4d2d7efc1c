-- The classes whose live instances keep the most bytes alive: what would be freed if they all went.
-- Rows overlap, as one class holds another.
-- @param pattern='' A regular expression for class names.
-- @param limit=50 The number of rows.
select class_name,
       count(*) as objects,
       sum(shallow_size) as shallow_size,
       retained_set_size(address) as retained_size
from objects
where class_name ~ class_pattern($pattern) and reachable
group by class_address, class_name
order by retained_size desc, class_name
limit $limit;
