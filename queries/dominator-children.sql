-- What one object alone keeps alive, one level down, by class.
-- To go deeper, run it again on a row's largest object.
-- @param address=0x0 The object; 0x0 is the top of the tree.
-- @param limit=30 The number of rows.
with children as (
  select unnest(dominated_groups(object_at($address))) as child where require(object_at($address), 'live')
)
select child['class_name'] as class_name, child['objects'] as objects, child['retained_size'] as retained_size,
       child['largest'] as largest
from children
union all
select class_name, count(*), sum(retained_size), first_value(address order by retained_size desc, address_of(address))
from objects
where object_at($address) is null and reachable and dominator is null
group by class_name
order by retained_size desc, class_name
limit $limit;
