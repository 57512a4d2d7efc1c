-- The classes whose instances take the most bytes.
-- It counts all that the snapshot holds; --live leaves garbage out. Classes of one name from several loaders count as one.
-- @param pattern='' A regular expression for class names.
-- @param limit=50 The number of rows.
select name as class_name,
       sum(instance_count) as objects,
       sum(total_shallow_size) as shallow_size
from classes
where instance_count > 0 and name ~ class_pattern($pattern)
group by name
order by shallow_size desc, class_name
limit $limit;
