-- Classes that several live loaders have defined: the mark of a class loader leak.
-- @param limit=30 The number of rows.
with live as (
  select class_address, count(*) as objects from objects where reachable group by class_address
)
select name as class_name, count(distinct coalesce(address_of(loader), 0)) as loaders,
       coalesce(sum(objects), 0) as objects, min(loader) as example_loader
from classes left join live on class_address = address
where not is_array and require(address, 'loaders') and coalesce(reachable(loader), true)
group by name
having loaders > 1
order by loaders desc, class_name
limit $limit;
