-- Classes that several loaders have defined: the mark of a class loader leak.
-- @param limit=30 The number of rows.
select name as class_name, count(distinct coalesce(address_of(loader), 0)) as loaders,
       sum(instance_count) as objects, min(loader) as example_loader
from classes
where not is_array
group by name
having loaders > 1
order by loaders desc, class_name
limit $limit;
