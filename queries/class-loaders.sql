-- The live class loaders, with their classes, the live instances of those, and the bytes that each loader keeps alive.
-- @param limit=30 The number of rows.
with live as (
  select class_address, class_name as live_name, count(*) as objects from objects where reachable group by 1, 2
)
select case when loader is null then '(boot)' else class_name(loader) end as class_name,
       count(*) filter (where not is_array) as classes,
       coalesce(sum(objects), 0) as objects,
       retained_size(loader) as retained_size,
       loader
-- A dump may lack the class objects of primitive arrays.
from classes left join live on name = live_name and (address is not distinct from class_address)
where require(address, 'loaders') and coalesce(reachable(loader), true)
group by loader
order by retained_size desc, classes desc, loader
limit $limit;
