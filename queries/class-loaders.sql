-- The class loaders, with their classes and the bytes that each keeps alive.
-- @param limit=30 The number of rows.
select coalesce(class_name(loader), '(boot)') as class_name,
       count(*) filter (where not is_array) as classes,
       sum(instance_count) as objects,
       retained_size(loader) as retained_size,
       loader
from classes
group by loader
order by retained_size desc, classes desc, loader
limit $limit;
