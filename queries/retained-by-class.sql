-- The classes whose instances keep the most bytes alive.
-- Instances inside others of the same class count once. Rows overlap, as one class holds another.
-- @param pattern='' A regular expression for class names.
-- @param limit=50 The number of rows.
select name as class_name,
       instance_count as objects,
       total_shallow_size as shallow_size,
       total_retained_size as retained_size
from classes
where instance_count > 0 and name ~ $pattern
order by retained_size desc, class_name
limit $limit;
