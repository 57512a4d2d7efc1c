-- The live class loaders, with their classes, the live instances of those, and the bytes that each loader keeps alive.
-- @param limit=30 The number of rows.
with live as (
  select class_address, count(*) as objects from objects where reachable group by class_address
)
select case when loader is null then '(boot)' else class_name(loader) end as class_name,
       count(*) filter (where not is_array) as classes,
       coalesce(sum(objects), 0) as objects,
       retained_size(loader) as retained_size,
       loader
from classes left join live on class_address = address
where require(address, 'loaders') and coalesce(reachable(loader), true)
group by loader
order by retained_size desc, classes desc, loader
limit $limit;
